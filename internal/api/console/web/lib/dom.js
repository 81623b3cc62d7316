// Builds elements. Strings only ever become text nodes, so nothing that a user wrote can become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">>} properties a string is the class
 * @param {...Child} children
 */
export function h(tag, properties = "", ...children) {
  const element = document.createElement(tag);
  if (properties) Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  fill(element, ...children);
  return element;
}

/**
 * Replaces an element's children, leaving out those that are absent.
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/**
 * Returns a function that fills an element, but only when its data has changed. What is polled
 * then keeps its focus and selection, and a screen reader does not hear it again.
 * @template T
 * @param {Element} element
 * @param {(data: T) => Child[]} render
 * @returns {(data: T) => void}
 */
export function painter(element, render) {
  let painted = "";
  return (data) => {
    const next = JSON.stringify(data);
    if (next === painted) return;
    painted = next;
    const controls = () => [...element.querySelectorAll("button, a")];
    const focused = controls().findIndex((control) => control === document.activeElement);
    fill(element, ...render(data));
    const successor = controls()[focused];
    if (successor instanceof HTMLElement) successor.focus();
  };
}

/** Returns random hex digits. Unlike crypto.randomUUID, it also works on plain HTTP. */
export function randomID() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
