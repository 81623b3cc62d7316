// Runs in every page that the tests open, and finds things as a person would.
const probe = (() => {
  /** @param {string} selector */
  const shown = (selector) =>
    /** @type {HTMLElement[]} */ ([...(document.querySelector("dialog[open]") ?? document).querySelectorAll(selector)]).filter((element) => element.checkVisibility());

  /** @param {HTMLElement} element */
  function name(element) {
    const isField = element instanceof HTMLInputElement || element instanceof HTMLSelectElement || element instanceof HTMLTextAreaElement;
    return (element.ariaLabel ?? (isField ? element.labels?.[0] : element)?.textContent ?? "").trim();
  }
  const buttons = "a[href], button, summary";
  const fields = "input, select, textarea";

  // A toast may have faded by the time that a test looks.
  /** @type {string[]} */
  const toasts = [];
  new MutationObserver((changes) => {
    const added = changes.flatMap((change) => [...change.addedNodes]);
    toasts.push(...added.flatMap((node) => (node instanceof Element && node.matches(".toast") ? [node.textContent] : [])));
  }).observe(document, { childList: true, subtree: true });

  return {
    toasts,

    /** @param {string} wanted */
    button: (wanted) => shown(buttons).find((element) => name(element) === wanted && !element.ariaBusy),
    /** @param {string} wanted */
    field: (wanted) => shown(fields).find((element) => name(element) === wanted),

    /** @param {HTMLElement} [element] */
    focus(element) {
      element?.focus();
      if (element instanceof HTMLInputElement) element.select();
      return element === document.activeElement;
    },

    /** @type {(field: HTMLInputElement | undefined, value: string) => boolean} */
    choose(field, value) {
      if (!field) return false;
      field.value = value;
      return field.value === value && field.dispatchEvent(new Event("change", { bubbles: true }));
    },

    /** @param {HTMLElement} field */
    errorOf(field) {
      const ids = field === document.activeElement && field.ariaInvalid ? field.getAttribute("aria-describedby") : "";
      return (ids ?? "").split(" ").map((id) => document.getElementById(id)?.innerText).join(" ");
    },

    /** @param {string} address */
    goTo: (address) =>
      new Promise((resolve) => {
        if (location.hash === address) return resolve(true);
        addEventListener("hashchange", () => resolve(true), { once: true });
        location.hash = address;
      }),

    settled: () => document.querySelector(".shell h1") !== null && !document.querySelector(".loading") && [...document.images].every((image) => image.naturalWidth > 0),

    /** Lists what a phone or a screen reader would have trouble with. */
    flaws: () => [
      ...(document.documentElement.scrollWidth > document.documentElement.clientWidth ? ["the page scrolls sideways"] : []),
      ...(document.querySelectorAll("h1").length === 1 ? [] : ["the page needs one h1"]),
      ...shown(`${buttons}, ${fields}`).filter((element) => !name(element)).map((element) => `no name: ${element.outerHTML}`),
      ...shown("img:not([alt])").map((element) => `no alt: ${element.outerHTML}`),
      ...(/\b(undefined|null|NaN|Invalid Date)\b|\[object/.exec(document.body.innerText)?.slice(0, 1) ?? []),
    ],
  };
})();
