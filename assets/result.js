// The hosted result page, while the result is unknown.

import { followOrder } from "./follow-order.js";

const waiting = /** @type {HTMLElement} */ (document.querySelector("#waiting"));
const url = waiting.dataset.ask ?? location.href;

/** @type {{ next_action: string, page: string } | null} */
const result = await followOrder((signal) => fetch(url, { method: "POST", signal }));
if (result) {
  location.replace(result.page);
} else {
  waiting.hidden = true;
  document.querySelector("#unknown")?.removeAttribute("hidden");
}
