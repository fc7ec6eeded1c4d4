// A form that posts itself, and a button that goes back with the last form still filled in.

/** @type {HTMLFormElement | null} */ (document.querySelector("form[data-submit]"))?.submit();

const back = document.querySelector("button[data-back]");
back?.toggleAttribute("hidden", history.length < 2);
back?.addEventListener("click", () => history.back());
