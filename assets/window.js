// Opens a gateway's window. Every outcome comes back as a redirect, which also works on a phone.

const form = /** @type {HTMLFormElement} */ (document.querySelector("#window"));
const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));
const { gateway = "", back = "", sandbox } = form.dataset;
const sdks = /** @type {any} */ (globalThis);

/** @param {string} argument The order's or the card's `checkout`, as JSON. */
async function open(argument) {
  const checkout = JSON.parse(argument);
  if (sandbox) {
    location.assign(`${sandbox}sandbox/window?${new URLSearchParams({ gateway, back, checkout: argument })}`);
  } else if (gateway === "toss") {
    const payment = sdks.TossPayments(checkout.clientKey).payment({ customerKey: checkout.customerKey });
    const request = { ...checkout.request, successUrl: back, failUrl: back };
    await (request.orderId ? payment.requestPayment(request) : payment.requestBillingAuth(request));
  } else {
    const request = { ...checkout, redirectUrl: back };
    const result = await (request.paymentId ? sdks.PortOne.requestPayment(request) : sdks.PortOne.requestIssueBillingKey(request));
    // On a desktop it returns its result instead of redirecting.
    if (result) location.assign(`${back}?${new URLSearchParams({ code: result.code ?? "", billingKey: result.billingKey ?? "" })}`);
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  button.disabled = true;
  open(String(new FormData(form).get("checkout"))).catch(() => {
    document.querySelector("#closed")?.removeAttribute("hidden");
    button.disabled = false;
  });
});
// The back button can bring the page back as it was left, for an order that is paid by now.
addEventListener("pageshow", (event) => event.persisted && location.reload());
button.disabled = false;
