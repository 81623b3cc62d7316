// Brings the page up to date in place, so that the focus, the scroll position, a selection and typed text stay.
//
// What is painted must be built anew each time. Its handlers move to the element that is on the page, so they find that as
// event.currentTarget. A form is left as its user has it.
import { builtWith } from "./dom.js";

/** The user sets these, or a control while it works. */
const ownAttributes = ["aria-busy", "open", "tabindex", "style"];

/**
 * Makes an element's children look like these, leaving out those that are absent.
 * @param {Element} element
 * @param {...Child} children
 */
export function paint(element, ...children) {
  const focused = document.activeElement;
  const wanted = children.flatMap((child) => (child ? [typeof child === "string" ? new Text(child) : child] : []));
  paintChildren(element, wanted);
  // Moving an element takes its focus.
  if (focused instanceof HTMLElement && focused.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/**
 * Nodes without a key are paired in order with those of the same kind.
 * @param {Node} node
 */
const kindOf = (node) => `${node.nodeName} ${builtWith.get(node)?.key ?? (node instanceof Element ? node.classList[0] : "")}`;

/**
 * @param {Element} parent
 * @param {Node[]} wanted
 */
function paintChildren(parent, wanted) {
  /** @type {Map<string, ChildNode[]>} */
  const unused = new Map();
  for (const node of parent.childNodes) {
    const kind = kindOf(node);
    const same = unused.get(kind) ?? [];
    same.push(node);
    unused.set(kind, same);
  }
  const pairs = wanted.map((next) => ({ next, shown: unused.get(kindOf(next))?.shift() }));
  [...unused.values()].flat().forEach((node) => remove(node, parent));
  let place = parent.firstChild;
  for (const { next, shown } of pairs) {
    if (shown && shown === place) place = place.nextSibling;
    else parent.insertBefore(shown ?? next, place);
    if (shown) update(shown, next);
  }
}

/**
 * The focus goes to the next row or to the parent, and never to another button, which a key that is pressed again would work.
 * @param {ChildNode} node
 * @param {Element} parent
 */
function remove(node, parent) {
  if (node instanceof Element && node.contains(document.activeElement)) {
    const heir = (node.matches("li, tr") && (node.nextElementSibling ?? node.previousElementSibling)) || parent;
    if (heir instanceof HTMLElement) Object.assign(heir, { tabIndex: -1 }).focus({ preventScroll: true });
  }
  node.remove();
}

/**
 * @param {Node} shown
 * @param {Node} next
 */
function update(shown, next) {
  if (shown instanceof HTMLFormElement) return;
  if (!(shown instanceof Element && next instanceof Element)) {
    if (shown.nodeValue !== next.nodeValue) shown.nodeValue = next.nodeValue;
    return;
  }
  const chosen = next instanceof HTMLSelectElement ? next.value : "";
  updateAttributes(shown, next);
  updateProperties(shown, next);
  paintChildren(shown, [...next.childNodes]);
  if (shown instanceof HTMLSelectElement && shown.value !== chosen) shown.value = chosen;
}

/**
 * @param {Element} shown
 * @param {Element} next
 */
function updateAttributes(shown, next) {
  for (const name of new Set([...shown.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (ownAttributes.includes(name) || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  // The content security policy forbids setting the attribute.
  if (shown instanceof HTMLElement && next instanceof HTMLElement && shown.style.cssText !== next.style.cssText) {
    shown.style.cssText = next.style.cssText;
  }
}

/**
 * Carries over what no attribute shows.
 * @param {Element} shown
 * @param {Element} next
 */
function updateProperties(shown, next) {
  const [before, after] = [builtWith.get(shown) ?? {}, builtWith.get(next) ?? {}];
  for (const name of new Set([...Object.keys(before), ...Object.keys(after)])) {
    if (name.startsWith("on") || name === "checked" || name === "indeterminate") Reflect.set(shown, name, Reflect.get(next, name));
  }
  builtWith.set(shown, after);
}
