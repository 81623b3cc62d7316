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
    toasts.push(...added.flatMap((node) => (node instanceof Element && node.matches(".toast") ? [node.querySelector("span")?.textContent ?? ""] : [])));
  }).observe(document, { childList: true, subtree: true });

  /** @type {string[]} */
  const writes = [];
  /** @type {((answer: Response) => Promise<Response>) | undefined} */
  let spoilNext;
  let release = () => {};
  const realFetch = fetch.bind(window);
  window.fetch = (path, request) => {
    const answer = realFetch(path, request);
    if (!request?.method || request.method === "GET") return answer;
    writes.push(`${request.method} ${path}`);
    const spoil = spoilNext;
    spoilNext = undefined;
    return spoil ? answer.then(spoil) : answer;
  };

  return {
    toasts,
    writes,

    /** The next write is made, and its answer does not arrive. */
    loseAnswer: () => (spoilNext = () => Promise.reject(new TypeError("the connection was lost"))),
    /** The answer to the next write waits for releaseAnswer. */
    holdAnswer() {
      const released = new Promise((resolve) => (release = () => resolve(true)));
      return (spoilNext = (answer) => released.then(() => answer));
    },
    releaseAnswer: () => (release(), true),

    /** A tab that is out of view does not load by itself what has aged. */
    stopPolling: () => Object.defineProperty(document, "hidden", { value: true }),

    /** @param {HTMLElement} [element] */
    centreOf(element) {
      element?.scrollIntoView({ block: "center" });
      const box = element?.getBoundingClientRect();
      return box && `${box.x + box.width / 2} ${box.y + box.height / 2}`;
    },

    /** @param {Element | null} element */
    isInView(element) {
      const box = element?.getBoundingClientRect();
      return box && element?.contains(document.elementFromPoint(box.x + 5, box.y + box.height / 2));
    },

    /** @param {string} text */
    paste(text) {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      return !document.activeElement?.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    },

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

    settled: () =>
      document.querySelector(".shell h1") !== null &&
      !document.querySelector(".loading, .region[aria-busy]") &&
      [...document.images].every((image) => image.naturalWidth > 0),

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
