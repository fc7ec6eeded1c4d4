// Starts `hanbeon demo` and headless Chromium for the file that imports it. BINARY names the binary, and
// CHROMIUM a browser that is not on the PATH. With SCREENSHOTS, a folder, each page is saved there at two widths.

import assert from "node:assert/strict";
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after, test } from "node:test";

import axe from "axe-core";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const demo = spawn(process.env.BINARY ?? assert.fail("set BINARY"), ["demo", "--port", "0", "--sandbox-port", "0"], {
  stdio: ["ignore", "pipe", "inherit"],
});
let said = "";
for await (const line of createInterface(demo.stdout)) {
  said += `${line}\n`;
  if (line.includes("Ctrl-C")) break;
}
export const [service, sandbox] = said.match(/http:\/\/127\.0\.0\.1:\d+/g) ?? assert.fail(said);
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic"],
});
after(async () => {
  await browser.close();
  demo.kill();
  await once(demo, "exit");
});

/** @type {(method: string, path: string, body?: object) => Promise<any>} */
export async function api(method, path, body) {
  const headers = { authorization: "Bearer demo-key-for-this-machine-only", "idempotency-key": crypto.randomUUID() };
  const reply = await fetch(`${path.startsWith("/sandbox") ? sandbox : service}${path}`, { method, headers, body: JSON.stringify(body) });
  assert.ok(reply.ok, await reply.clone().text());
  return reply.json();
}

/** An order of a new customer. @type {(product: string, fields?: object, name?: string) => Promise<any>} */
export async function order(product, fields = {}, name = "테스트") {
  const customer_id = `b${crypto.randomUUID().slice(0, 8)}`;
  await api("PUT", `/v1/customers/${customer_id}`, { name, phone: "01000000000", email: "buyer@example.com" });
  return api("POST", "/v1/orders", { customer_id, items: [{ product_id: product }], return_url: service, ...fields });
}

/** @type {(order: { id: string }) => Promise<string>} */
export const status = async ({ id }) => (await api("GET", `/v1/orders/${id}`)).status;
/** @type {(page: Page, name: string | RegExp) => Promise<void>} */
export const press = (page, name) => page.getByRole("button", { name }).first().click();
/** @type {(page: Page, name: string | RegExp) => Promise<void>} */
export const heading = (page, name) => page.getByRole("heading", { name }).first().waitFor();

/** Logs in on the page that asks for it, as the demo's admin by default. @type {(page: Page, name?: string) => Promise<void>} */
export async function logIn(page, name = "demo") {
  await page.locator("[name=name]").fill(name);
  await page.locator("[name=password]").fill("demo-password");
  await page.locator("[name=password]").press("Enter");
  await page.getByRole("search").waitFor();
}

/** Fails if the page is wider than a phone or a desktop. @type {(page: Page, name: string) => Promise<void>} */
export async function look(page, name) {
  for (const [width, height] of [[1280, 800], [360, 780]]) {
    await page.setViewportSize({ width, height });
    assert.ok(Number(await page.evaluate("document.documentElement.scrollWidth")) <= width, `${name} overflows ${width}px`);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${width}.png`, fullPage: true });
  }
}

/** Ticks the checkout's box, and presses its button. @type {(page: Page, name: string | RegExp) => Promise<void>} */
export async function pay(page, name) {
  await page.getByRole("checkbox").check();
  await press(page, name);
}

/** Looks at a buyer's page, which also fails on a serious breach of accessibility or an amount on two lines.
 * @type {(page: Page, name: string) => Promise<void>} */
export async function examine(page, name) {
  await look(page, name);
  await page.evaluate(axe.source);
  /** @type {import("axe-core").AxeResults} */
  const { violations, passes } = await page.evaluate("axe.run()");
  assert.ok(passes.length > 0);
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(serious.map(({ id, nodes }) => `${name}: ${id} at ${nodes[0].html}`), []);
  const broken = "[...document.querySelectorAll('.amount')].filter((amount) => amount.getClientRects().length > 1).length";
  assert.equal(await page.evaluate(broken), 0);
}

/** A test that also fails on a script's error, a dialog or a breach of the CSP.
 * @type {(name: string, play: (page: Page) => Promise<void>, locale?: string) => void} */
export function scene(name, play, locale = "en-US") {
  test(name, { timeout: 120_000 }, async () => {
    const page = await browser.newPage({ locale });
    /** @type {string[]} */
    const troubles = [];
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => troubles.push(error.message));
    page.on("dialog", (dialog) => troubles.push(dialog.message()));
    page.on("console", (message) => message.text().includes("Content Security Policy") && troubles.push(message.text()));
    await play(page);
    await page.close();
    assert.deepEqual(troubles, []);
  });
}
