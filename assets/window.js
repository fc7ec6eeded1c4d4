// Opens a gateway's window. Every outcome comes back as a redirect, which also works on a phone.

const form = /** @type {HTMLFormElement} */ (document.querySelector("#window"));
const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));
const problem = /** @type {HTMLElement} */ (form.querySelector("#problem"));
const { back = "", offline = "", sandbox } = form.dataset;
const sdks = /** @type {any} */ (globalThis);

/** Goes where a redirect from the window would. @param {Record<string, unknown>} result */
function comeBack(result) {
  const given = Object.entries(result).filter(([, value]) => value !== undefined && value !== null);
  location.assign(`${back}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`);
}

/** A billing key stays out of every URL. @param {string} billingKey */
function postKey(billingKey) {
  const carrier = Object.assign(document.createElement("form"), { method: "post", action: back });
  carrier.append(Object.assign(document.createElement("input"), { type: "hidden", name: "billingKey", value: billingKey }));
  document.body.appendChild(carrier).submit();
}

/** @param {any} error What an SDK threw. */
const fail = (error) => comeBack({ code: error?.code ?? error?.name ?? "SDK_ERROR", message: error?.message });

/** @param {any} checkout */
async function openPortOne(checkout) {
  const request = { ...checkout, redirectUrl: back };
  const result = await (request.paymentId ? sdks.PortOne.requestPayment(request) : sdks.PortOne.requestIssueBillingKey(request));
  // On a desktop it returns its result instead of redirecting.
  if (result?.billingKey && !result.code) postKey(result.billingKey);
  else if (result) comeBack({ code: result.code, message: result.message, paymentId: request.paymentId });
}

/** @param {any} checkout */
async function openToss({ clientKey, customerKey, amount, request: given }) {
  const request = { ...given, successUrl: back, failUrl: back };
  if (!amount) {
    const payment = sdks.TossPayments(clientKey).payment({ customerKey });
    return request.orderId ? payment.requestPayment(request) : payment.requestBillingAuth(request);
  }
  const widgets = sdks.TossPayments(clientKey).widgets({ customerKey });
  await widgets.setAmount(amount);
  const chooser = await widgets.renderPaymentWindow();
  chooser.on("paymentRequest", () => widgets.requestPayment(request).catch(fail));
  chooser.on("cancel", async () => comeBack({ code: "PAY_PROCESS_CANCELED" }));
}

/** Beside the field that is named, or else above the button. @type {(sentence: string, name?: string) => void} */
function show(sentence, name = "") {
  const field = /** @type {HTMLElement | null} */ (form.elements.namedItem(name));
  for (const mended of form.querySelectorAll("[aria-invalid]")) {
    for (const attribute of ["aria-invalid", "aria-describedby"]) mended.removeAttribute(attribute);
  }
  if (field) {
    field.closest("label")?.after(problem);
    field.setAttribute("aria-invalid", "true");
    field.setAttribute("aria-describedby", problem.id);
    field.focus();
  } else {
    button.before(problem);
  }
  problem.textContent = sentence;
  problem.hidden = false;
  button.disabled = false;
}

const chosen = () => /** @type {HTMLInputElement} */ (form.querySelector("[name=offer]:checked"));

/** A browser or a web view may deny storage, and must still pay. @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(sessionStorage);
  } catch {
    // The first method stays chosen.
  }
}

async function submit() {
  withStorage((storage) => storage.setItem(form.action, chosen().value));
  // Before the server is told: from then on, only the gateway can say that nothing was paid.
  if (!sandbox && !(chosen().dataset.gateway === "toss" ? sdks.TossPayments : sdks.PortOne)) return show(offline);
  const body = new URLSearchParams(/** @type {any} */ (new FormData(form)));
  const reply = await fetch(form.action, { method: "POST", body });
  /** @type {{ gateway?: string, checkout?: object, problem?: string, field?: string }} */
  const { gateway, checkout, problem: sentence, field } = await reply.json();
  if (sentence) {
    show(sentence, field);
  } else if (!gateway) {
    location.reload();
  } else if (sandbox) {
    location.assign(`${sandbox}sandbox/window?${new URLSearchParams({ gateway, back, checkout: JSON.stringify(checkout) })}`);
  } else {
    await (gateway === "toss" ? openToss(checkout) : openPortOne(checkout)).catch(fail);
  }
}

/** Asks only for the details that the chosen method's PG needs, and for a cash receipt only with cash. */
function showDetails() {
  const receipt = /** @type {HTMLFieldSetElement | null} */ (form.querySelector("#cash-receipt"));
  if (receipt) receipt.hidden = receipt.disabled = !("cash" in chosen().dataset);
  const needs = chosen().dataset.needs?.split(" ") ?? [];
  for (const input of /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll(".details input"))) {
    input.disabled = !needs.includes(input.name);
    input.closest("label")?.toggleAttribute("hidden", input.disabled);
  }
  form.querySelector(".details")?.toggleAttribute("hidden", !form.querySelector(".details input:enabled"));
}

form.addEventListener("change", showDetails);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  button.disabled = true;
  submit().catch(() => show(offline));
});
// The back button can bring the page back as it was left, for an order that is paid by now.
addEventListener("pageshow", (event) => event.persisted && location.reload());
// After a window that paid nothing, the buyer finds the method that they chose.
for (const radio of /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[name=offer]"))) {
  withStorage((storage) => (radio.checked ||= radio.value === storage.getItem(form.action)));
}
showDetails();
button.disabled = false;
if (!problem.hidden) problem.scrollIntoView({ block: "center" });
