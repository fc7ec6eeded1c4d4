// The `standardwebhooks` package against the events that hanbeon sends.
// BINARY names the binary.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { Webhook } from "standardwebhooks";

const KEY = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";

test("an event verifies, and an altered one does not", { timeout: 60_000 }, async (context) => {
  const merchant = createServer();
  await once(merchant.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (merchant.address());
  const folder = mkdtempSync(join(tmpdir(), "hanbeon-"));
  const service = spawn(process.env.BINARY ?? assert.fail("set BINARY"), ["serve"], {
    stdio: ["ignore", "pipe", "inherit"],
    env: {
      HANBEON_LISTEN: "127.0.0.1:0",
      HANBEON_PUBLIC_URL: "http://127.0.0.1",
      HANBEON_MODE: "test",
      HANBEON_DATABASE_URL: `sqlite://${folder}/hanbeon.db`,
      HANBEON_API_KEYS: `[{ name = "app", key = "${KEY}" }]`,
      HANBEON_ENCRYPTION_KEYS: `["${KEY}"]`,
      HANBEON_EVENT_ENDPOINTS: `[{ name = "app", url = "http://127.0.0.1:${port}", secret = "whsec_${KEY}", types = ["order"] }]`,
    },
  });
  context.after(async () => {
    service.kill("SIGKILL");
    await once(service, "exit");
    merchant.close().closeAllConnections();
    rmSync(folder, { recursive: true });
  });
  const [greeting] = await once(createInterface(service.stdout), "line");
  const delivery = once(merchant, "request");

  for (const [method, path, body] of /** @type {const} */ ([
    ["PUT", "products/free", { name: "무료 강의", kind: "course", price: 0 }],
    ["PUT", "customers/c1", {}],
    ["POST", "orders", { customer_id: "c1", items: [{ product_id: "free" }] }],
  ])) {
    const headers = { authorization: `Bearer ${KEY}`, "idempotency-key": "1" };
    const reply = await fetch(`${greeting.match(/http:[^,]+/)}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    assert.ok(reply.ok);
  }

  const [request] = await delivery;
  const [body, verifier] = [await text(request), new Webhook(`whsec_${KEY}`)];
  const event = /** @type {any} */ (verifier.verify(body, request.headers));
  assert.deepEqual([event.id, event.type, event.data.items[0].name], [request.headers["webhook-id"], "order.paid", "무료 강의"]);
  assert.throws(() => verifier.verify(`${body} `, request.headers));

  
});
