// Type-checks the `checkout` objects that the binary makes, for each PG and method, against the
// declarations of the gateways' own browser SDKs. No SDK is run. BINARY names the binary.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

const binary = process.env.BINARY ?? assert.fail("set BINARY");
const API_KEY = "only-for-the-type-check-0000";
const BACK = "https://pay.example.com/return";
// Nothing listens there, and making an order calls no gateway.
const NOWHERE = "api_url = 'http://127.0.0.1:9'";
const modules = fileURLToPath(new URL("node_modules", import.meta.url));
// Inside node_modules, so that the SDKs' declarations are found from there.
const folder = mkdtempSync(join(modules, ".checkouts-"));
after(() => rmSync(folder, { recursive: true }));

const WALLETS = ["kakao_pay", "naver_pay", "toss_pay"];
const METHODS = ["card", "transfer", "virtual_account", ...WALLETS];
/** The wallets that each PG's window takes by a further contract. */
const PGS = {
  inicis: WALLETS, kcp: WALLETS, toss: WALLETS, nice: WALLETS, smartro: ["kakao_pay", "naver_pay"], ksnet: [],
  kpn: ["kakao_pay", "toss_pay"], kakaopay: [], naverpay: [], tosspay: [],
};
const PRODUCTS = {
  course: { kind: "course", price: 100_000 },
  cheap: { kind: "course", price: 500, tax_free: true },
  dollars: { kind: "course", price: 900, currency: "USD" },
  monthly: { kind: "subscription", price: 39_000, subject: "english" },
  quarterly: { kind: "subscription", price: 99_000, subject: "english", interval_months: 3 },
};
const EXTRAS = [{}, { installments: { fixed: 3 }, app_scheme: "myapp://" }, { installments: { up_to: 6 } }];

/** Every checkout that a service with this gateway's table makes. @type {(table: string) => Promise<any[]>} */
async function checkoutsOf(table) {
  const config = join(mkdtempSync(join(folder, "service-")), "hanbeon.toml");
  writeFileSync(config, `listen = '127.0.0.1:0'\npublic_url = 'https://pay.example.com'\nmode = 'test'\nbooks.daily = false
    database_url = 'sqlite://${config}.db'\napi_keys = [{ name = 'app', key = '${API_KEY}' }]
    encryption_keys = ['${Buffer.alloc(32, 7).toString("base64")}']\n${table}\n${NOWHERE}`);
  const server = spawn(binary, ["serve", "--config", config], { stdio: ["ignore", "pipe", "ignore"] });
  const exited = once(server, "exit");
  try {
    const { value: line = "" } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
    const [url] = line.match(/http:\/\/127\.0\.0\.1:\d+/) ?? assert.fail(`it did not start with ${table}`);
    /** @type {(method: string, path: string, body: object) => Promise<any>} */
    const api = async (method, path, body) => {
      const headers = { authorization: `Bearer ${API_KEY}`, "idempotency-key": crypto.randomUUID() };
      const reply = await fetch(`${url}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
      assert.ok(reply.ok || (reply.status === 422 && method === "POST"), await reply.clone().text());
      return reply.json();
    };
    const made = [];
    for (const [product_id, product] of Object.entries(PRODUCTS)) {
      await api("PUT", `products/${product_id}`, { name: "영어 회화", ...product });
      for (const [method, extra] of METHODS.flatMap((method) => EXTRAS.map((extra) => [method, extra]))) {
        const customer_id = crypto.randomUUID();
        await api("PUT", `customers/${customer_id}`, { name: "테스트", phone: "01000000000", email: "buyer@example.com" });
        made.push(await api("POST", "orders", { customer_id, items: [{ product_id }], method, ...Object(extra) }));
        if (extra === EXTRAS[0]) made.push(await api("POST", `customers/${customer_id}/card-checkout`, { method }));
      }
    }
    const checkouts = made.flatMap(({ checkout }) => checkout ?? []);
    assert.notEqual(checkouts.length, 0, table);
    return checkouts;
  } finally {
    server.kill();
    await exited;
  }
}

/** The statement by which `assets/window.js` hands it to its SDK. @type {(checkout: any) => string} */
function call(checkout) {
  const json = JSON.stringify;
  if (!checkout.clientKey) {
    return `PortOne.${checkout.paymentId ? "requestPayment" : "requestIssueBillingKey"}(${json({ ...checkout, redirectUrl: BACK })});`;
  }
  const [who, request] = [json({ customerKey: checkout.customerKey }), json({ ...checkout.request, successUrl: BACK, failUrl: BACK })];
  return checkout.amount
    ? `toss.widgets(${who}).setAmount(${json(checkout.amount)}); toss.widgets(${who}).requestPayment(${request});`
    : `toss.payment(${who}).${checkout.request.orderId ? "requestPayment" : "requestBillingAuth"}(${request});`;
}

/** What the compiler objects to, with the statements at fault. @type {(checkouts: any[]) => string[]} */
function objections(checkouts) {
  const lines = [
    `import * as PortOne from "@portone/browser-sdk/v2";`,
    `declare const toss: import("@tosspayments/tosspayments-sdk").TossPaymentsSDK;`,
    ...checkouts.map(call),
  ];
  writeFileSync(join(folder, "calls.ts"), lines.join("\n"));
  const compilerOptions = { strict: true, noEmit: true, skipLibCheck: true, module: "preserve", types: [] };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["calls.ts"] }));
  const { status, stdout, stderr } = spawnSync(join(modules, ".bin/tsc"), ["--pretty", "false"], { cwd: folder, encoding: "utf8" });
  const byLine = new Map([...stdout.matchAll(/^calls\.ts\((\d+),.*/gm)].map(([error, line]) => [Number(line), error]));
  const found = [...byLine].map(([line, error]) => `${error}\n${lines[line - 1]}`);
  assert.equal(status === 0, found.length === 0, stdout + stderr);
  return found;
}

/** @type {(channels: string[]) => string} */
const portone = (channels) => `[portone]\napi_secret = 's'\nstore_id = 'store-1'\nwebhook_secrets = ['whsec_${"A".repeat(32)}']
  channels = [${channels.map((fields, at) => `{ name = 'c${at}', key = 'channel-key-${at}', ${fields} }`)}]`;
/** @type {(infix: string) => string} */
const toss = (infix) => `[toss]\nclient_key = 'test_${infix}ck_1'\nsecret_key = 'test_${infix}sk_1'\ntax = 'mixed'`;

const tables = {
  ...Object.fromEntries(Object.entries(PGS).map(([pg, wallets]) => [pg, portone([
    `pg = '${pg}', use = 'payments', tax = 'mixed'`,
    `pg = '${pg}', use = 'subscriptions'`,
    ...wallets.map((wallet) => `pg = '${pg}', use = 'payments', methods = ['${wallet}']`),
  ])])),
  "a channel without `pg`": portone(["use = 'both'"]),
  "Toss's window": toss(""),
  "Toss's widget": toss("g"),
};
for (const [name, table] of Object.entries(tables)) {
  test(`${name}: every checkout has its SDK's type`, async (context) => {
    const checkouts = await checkoutsOf(table);
    context.diagnostic(`${checkouts.length} checkouts`);
    assert.deepEqual(objections(checkouts), []);
  });
}

test("a misspelt field or a wrong value is noticed, in each SDK", async () => {
  const [[atPortOne], [atToss]] = [await checkoutsOf(tables["a channel without `pg`"]), await checkoutsOf(toss(""))];
  const spoilt = [{ ...atPortOne, payMethod: "CASH" }, { ...atPortOne, taxfreeAmount: 0 }, { ...atToss, request: { ...atToss.request, amount: 1 } }];
  assert.equal(objections([atPortOne, atToss, ...spoilt]).length, spoilt.length);
});
