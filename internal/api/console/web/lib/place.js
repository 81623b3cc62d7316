// The address says what a page shows. Beside it the tab remembers where its user was on that page.
import { h } from "./dom.js";
import { address } from "./http.js";
import { icon } from "./icons.js";

/** @typedef {{scroll: number, focus: string, rows: Map<string, number>}} Place */

/** @type {Map<string, Place>} by address */
const places = new Map();
/** @type {Map<string, string>} the address that each section's list had last */
const lists = new Map();
const maxPlaces = 100;

/** @returns {Place} */
const top = () => ({ scroll: 0, focus: "", rows: new Map() });
let current = { address: "", place: top(), typed: "" };
let isGoingBack = false;

history.scrollRestoration = "manual";

export const place = () => current.place;

/** Reads #/SECTION/SUBJECT?QUERY. */
export function parseAddress(hash = location.hash) {
  const [, path = "", subject = "", query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/.exec(hash) ?? [];
  try {
    return { path, subject: decodeURIComponent(subject), query: new URLSearchParams(query) };
  } catch {
    return { path: "?", subject: "", query: new URLSearchParams() };
  }
}

/**
 * Returns a parameter of the page that is shown.
 * @param {string} name
 */
export const chosen = (name) => parseAddress(current.address).query.get(name) ?? "";

/**
 * Puts a choice into the address, as a step that Back undoes. The page stays, and shows the choice itself.
 * @param {Record<string, string>} choices
 * @param {{isTyped?: boolean, replaces?: boolean}} options what is typed into one field without a break is one step
 */
export function choose(choices, { isTyped = false, replaces = false } = {}) {
  const [page = ""] = current.address.split("?");
  const next = address(page || "#/", { ...Object.fromEntries(parseAddress(current.address).query), ...choices });
  const typed = isTyped ? Object.keys(choices).join() : "";
  if (replaces || (isTyped && typed === current.typed)) history.replaceState({}, "", next);
  else history.pushState({}, "", next);
  moveTo(top(), typed);
}

/** Notes that the address has changed, and returns the place to show: the earlier one, if the user came back. */
export function arrive() {
  const isReturn = history.state !== null || isGoingBack;
  isGoingBack = false;
  history.replaceState({}, "");
  moveTo((isReturn && places.get(location.hash)) || top(), "");
  return current.place;
}

/**
 * @param {Place} next
 * @param {string} typed
 */
function moveTo(next, typed) {
  places.delete(current.address);
  places.set(current.address, { ...current.place, scroll: scrollY, focus: document.activeElement?.getAttribute("href") ?? "" });
  if (places.size > maxPlaces) places.delete(places.keys().next().value ?? "");
  current = { address: location.hash, place: next, typed };
  const { path, subject } = parseAddress();
  if (!subject) lists.set(path, location.hash);
}

export function forgetPlaces() {
  places.clear();
  lists.clear();
}

/**
 * Returns the address of a section's list as the user left it, and has the next arrival return to their place in it.
 * @param {string} section
 */
export function backTo(section, otherwise = `#/${section}`) {
  isGoingBack = true;
  return lists.get(section) ?? otherwise;
}

/**
 * @param {string} label
 * @param {string} section
 */
export function backLink(label, section, otherwise = `#/${section}`) {
  const href = lists.get(section) ?? otherwise;
  return h("a", { className: "back", href, onclick: () => backTo(section) }, icon("back"), label);
}
