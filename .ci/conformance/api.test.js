// The OpenAPI document against itself and the demo's events, its reference page, and calls from another origin.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { Ajv2020 } from "ajv/dist/2020.js";

import { api, scene, service } from "./browser.js";

const document = await api("GET", "/openapi.json");
const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(document, "api");

/** @type {(schema: { $ref: string }, value: unknown, what: string) => void} */
const assertFits = ({ $ref }, value, what) => assert.ok(ajv.validate(`api${$ref}`, value), `${what}: ${ajv.errorsText()}`);

test("every example fits its schema", () => {
  const operations = Object.values(document.paths).flatMap((methods) => Object.values(methods));
  const bodies = operations.flatMap(({ operationId, requestBody, responses }) =>
    [requestBody, ...Object.values(responses)].map((body) => ({ operationId, ...body?.content?.["application/json"] })));
  const examples = bodies.filter(({ example }) => example);
  assert.ok(examples.length > 150);
  for (const { operationId, schema, example } of examples) assertFits(schema, example, operationId);
});

test("every event fits its webhook, and so does what a later release may add", async () => {
  const { data: events } = await api("GET", "/v1/events?limit=500");
  const anyEvent = { $ref: "#/components/schemas/Event" };
  assert.ok(new Set(events.map((/** @type {any} */ { type }) => type)).size > 10);
  for (const event of events) {
    for (const schema of [anyEvent, document.webhooks[event.type].post.requestBody.content["application/json"].schema]) assertFits(schema, event, event.type);
  }
  const paid = events.find((/** @type {any} */ { type }) => type === "order.paid");
  assertFits(anyEvent, { ...paid, data: { ...paid.data, status: "novel", method: "novel", novel: true } }, "new values");
  assertFits(anyEvent, { ...paid, type: "order.novel", data: {} }, "a new type");
  assert.throws(() => assertFits(anyEvent, { ...paid, data: {} }, "a known type"));
});

scene("the reference page shows an operation's example, and loads nothing from elsewhere", async (page) => {
  /** @type {string[]} */
  const elsewhere = [];
  await page.route((url) => url.origin !== service, (route) => (elsewhere.push(route.request().url()), route.abort()));
  await page.goto(`${service}/docs`);
  await page.getByText("Create an order", { exact: true }).click();
  await page.locator(".opblock-body").getByText('"monthly"').first().waitFor();
  assert.deepEqual(elsewhere, []);
});

scene("a page of the merchant's follows an order by its token, and no other page or key can", async (page) => {
  const site = createServer((_, reply) => reply.end("<!doctype html>"));
  await once(site.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (site.address());
  const server = spawn(process.env.BINARY ?? "", ["test-server", "--origin", `http://127.0.0.1:${port}`], { stdio: ["ignore", "pipe", "inherit"] });
  try {
    const { url, api_key } = JSON.parse((await once(createInterface(server.stdout), "line"))[0]);
    /** @type {(method: string, path: string, body: object) => Promise<any>} */
    const call = async (method, path, body) =>
      (await fetch(`${url}/v1/${path}`, { method, headers: { authorization: `Bearer ${api_key}`, "idempotency-key": "1" }, body: JSON.stringify(body) })).json();
    await call("PUT", "products/a", { name: "강의", kind: "course", price: 1_000 });
    await call("PUT", "customers/a", {});
    const order = await call("POST", "orders", { customer_id: "a", items: [{ product_id: "a" }] });
    /** @type {(token: string) => string} */
    const abandon = (token) => `fetch("${url}/v1/orders/${order.id}/abandon", { method: "POST", headers: { authorization: "Bearer ${token}" } })`;
    const follow = `import("${url}/assets/follow-order.js").then(({ followOrder }) => followOrder(() => ${abandon(order.client_token)}))`;

    await page.goto(`http://localhost:${port}`);
    for (const script of [follow, abandon(order.client_token)]) await assert.rejects(page.evaluate(script), /Failed to fetch/);
    await page.goto(`http://127.0.0.1:${port}`);
    assert.equal(/** @type {any} */ (await page.evaluate(follow)).next_action, "new_order");
    await assert.rejects(page.evaluate(abandon(api_key)), /Failed to fetch/);
  } finally {
    server.kill();
    site.close().closeAllConnections();
  }
});
