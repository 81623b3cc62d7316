// Builds elements. Strings only ever become text nodes, so nothing that a user wrote can become markup.

/**
 * What each element was built with, which paint carries over to the one on the page.
 * @type {WeakMap<Node, object & {key?: string}>}
 */
export const builtWith = new WeakMap();

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">> & {key?: string}} properties
 *   a string is the class, and a key tells paint which of its siblings an element is
 * @param {...Child} children
 */
export function h(tag, properties = "", ...children) {
  const element = document.createElement(tag);
  if (typeof properties !== "string") builtWith.set(Object.assign(element, properties), properties);
  else if (properties) element.className = properties;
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
 * Sets a variable of the style sheets on an element, and returns that.
 * @template {HTMLElement} Styled
 * @param {Styled} element
 * @param {string} name
 * @param {number} value
 */
export function withVariable(element, name, value) {
  element.style.setProperty(name, String(value));
  return element;
}

/** Returns random hex digits. Unlike crypto.randomUUID, it also works on plain HTTP. */
export function randomID() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
