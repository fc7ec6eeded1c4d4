// The client in examples/client, against `hanbeon demo`. BINARY names the binary.
// events.test.js gives its `verifyEvent` a real delivery.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { Hanbeon } from "../../examples/client/hanbeon.mjs";

/** @type {(path: string) => string} */
const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

test("the example prints what the guide shows, each time that it is run", { timeout: 120_000 }, async (context) => {
  const demo = spawn(process.env.BINARY ?? assert.fail("set BINARY"), ["demo", "--port", "0", "--sandbox-port", "0"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(demo, "exit");
  context.after(async () => {
    demo.kill();
    await exited;
  });
  let said = "";
  for await (const line of createInterface(demo.stdout)) {
    said += `${line}\n`;
    if (line.includes("Ctrl-C")) break;
  }
  const [SERVICE_URL, SANDBOX_URL] = said.match(/http:\/\/127\.0\.0\.1:\d+/g) ?? assert.fail(said);
  const guide = readFileSync(inRepository("docs/integrate.md"), "utf8");
  const [, shown] = guide.match(/purchase\.mjs\n```\n\n```text\n([^`]+)```/) ?? assert.fail("the guide shows no output");

  for (let run = 0; run < 2; run++) {
    const script = inRepository("examples/client/purchase.mjs");
    const { stdout } = await promisify(execFile)(process.execPath, [script], { env: { SERVICE_URL, SANDBOX_URL } });
    assert.equal(stdout, shown);
  }
});

test("a lost reply and a 503 are repeated under one key, and a refusal is not", { timeout: 60_000 }, async (context) => {
  /** @type {unknown[]} */
  const keys = [];
  const service = createServer((request, reply) => {
    const tries = keys.push(request.headers["idempotency-key"]);
    if (tries === 1) return void request.socket.destroy();
    const [status, code] = tries === 2 ? [503, "busy"] : [409, "already_owned"];
    reply.writeHead(status, { "content-type": "application/problem+json", "retry-after": "1" });
    reply.end(JSON.stringify({ status, code, detail: "" }));
  });
  await once(service.listen(0, "127.0.0.1"), "listening");
  context.after(() => service.close().closeAllConnections());
  const { port } = /** @type {import("node:net").AddressInfo} */ (service.address());

  const call = new Hanbeon(`http://127.0.0.1:${port}`, "key").call("POST", "/v1/orders", {}, "cart-1");

  await assert.rejects(call, { status: 409, code: "already_owned" });
  assert.deepEqual(keys, ["cart-1", "cart-1", "cart-1"]);
});
