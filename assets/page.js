// What a buyer's page does beyond its links and forms. Each page is whole without it.

const MOST_RELOADS = 10;
const RELOAD_AFTER_MS = 2_000;

/** Shows the buttons that `selector` finds. @type {(selector: string, act: (button: HTMLElement) => unknown) => void} */
function offer(selector, act) {
  for (const button of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(selector))) {
    button.hidden = false;
    button.addEventListener("click", () => act(button));
  }
}

offer("[data-print]", () => print());
if (history.length > 1) offer("button[data-back]", () => history.back());
if (navigator.clipboard) {
  offer("[data-copy]", async (button) => {
    await navigator.clipboard.writeText(button.dataset.copy ?? "");
    button.textContent = button.dataset.copied ?? "";
  });
}

/** @type {HTMLFormElement | null} */ (document.querySelector("form[data-submit]"))?.submit();
/** @type {HTMLElement | null} */ (document.querySelector("[aria-invalid]"))?.focus();

// An outcome that is not known yet. After a while the page's own link is left to ask.
const reloads = Number(history.state?.reloads ?? 0);
if (document.querySelector("[data-reload]") && reloads < MOST_RELOADS) {
  history.replaceState({ reloads: reloads + 1 }, "");
  setTimeout(() => location.reload(), RELOAD_AFTER_MS);
}
