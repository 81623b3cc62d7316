import { fill, h } from "./dom.js";
import { ago, dateTime } from "./format.js";
import { news, refusal } from "./http.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

/** @import {IconName} from "./icons.js" */
/** @import {Refusal} from "./http.js" */

/**
 * Runs one action at a time for a button. Marking it busy, unlike disabling it, leaves it the focus.
 * @param {HTMLElement} control
 * @param {() => unknown} action
 */
export async function whileBusy(control, action) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  try {
    await action();
  } finally {
    control.ariaBusy = null;
  }
}

/**
 * Returns a button whose refusals appear as toasts. With the class "square" it shows only its icon.
 * @param {string} label
 * @param {() => unknown} action
 * @param {{icon?: IconName, className?: string, about?: string}} options about tells apart the buttons of a list
 */
export function button(label, action, { icon: name, className = "", about } = {}) {
  const bare = className.includes("square");
  const control = h("button", { type: "button", className }, name && icon(name), !bare && label);
  if (bare) control.title = label;
  if (bare || about) control.ariaLabel = about ? `${label} ${about}` : label;
  control.onclick = () => whileBusy(control, action).catch((error) => toast(refusal(error).message, "danger"));
  return control;
}

/**
 * @param {string} text
 * @param {Tone} tone
 */
export const badge = (text, tone = "neutral") => h("span", `badge ${tone}`, text);

/**
 * @param {Tone} tone
 * @param {...Child} text
 */
export const notice = (tone, ...text) => h("div", `notice ${tone}`, icon(tone === "good" ? "check" : "alert"), h("div", "", ...text));

/** @param {string} time */
export const timeAgo = (time) => h("time", { dateTime: time, title: dateTime(time) }, ago(time));

/**
 * @param {string} label
 * @param {string} value
 */
export const tile = (label, value) => h("div", "tile", h("dt", "", label), h("dd", "", value));

/** @param {[string, Child][]} pairs those without a value are left out */
export const facts = (pairs) => h("dl", "facts", ...pairs.map(([name, value]) => value && h("div", "", h("dt", "", name), h("dd", "", value))));

/**
 * @param {Child} title
 * @param {Child} summary
 * @param {...Child} actions
 */
export const heading = (title, summary, ...actions) =>
  h("header", "heading", h("div", "", h("h1", "", title), summary && h("p", "", summary)), h("div", "actions", ...actions));

/**
 * @param {string} label
 * @param {string} href
 */
export const backLink = (label, href) => h("a", { className: "back", href }, icon("back"), label);

/**
 * Returns what stands in for content that is not there.
 * @param {IconName} name
 * @param {string} title
 * @param {string} text
 * @param {Child} [action]
 */
export const emptyState = (name, title, text, action) => h("div", "state", icon(name), h("h2", "", title), h("p", "", text), action);

export const loading = () => h("div", { className: "state loading", role: "status" }, "Loading…");

/**
 * Explains why something could not be loaded, and tries again by itself when an outage ends.
 * @param {Refusal} refused
 * @param {() => unknown} retry
 */
export function failedState(refused, retry) {
  const state = refused.reason === "not_found"
    ? emptyState("search", "Not found", refused.message, h("a", { className: "button", href: "#/links" }, "Go to your links"))
    : emptyState("alert", "This could not be loaded", refused.message, button("Try again", retry));
  state.role = "alert";
  if (refused.passing) news.addEventListener("recovered", () => state.isConnected && retry(), { once: true });
  return state;
}

/**
 * Returns a table that turns into a stack of labelled cells on a phone.
 * @param {string[]} columns "" heads a column of buttons
 * @param {Child[][]} rows
 */
export function table(columns, rows = []) {
  const body = h("tbody");
  const head = h("tr", "", ...columns.map((name) => h("th", { scope: "col" }, name || h("span", "unseen", "Actions"))));
  /** @param {Child[]} cells */
  const add = (cells) => {
    const row = body.appendChild(h("tr"));
    cells.forEach((cell, i) => (row.appendChild(h("td", "", cell && h("div", "", cell))).dataset.label = columns[i]));
    return row;
  };
  rows.forEach(add);
  return { element: h("table", "", h("thead", "", head), body), add };
}

/**
 * Shows the first page of a list, and the others on request. It passes over the empty pages that a search may have.
 * @template Item
 * @param {object} list
 * @param {(cursor: string) => Promise<[Item[] | null, string | undefined]>} list.load returns a page and the next cursor
 * @param {HTMLElement} list.element holds the items
 * @param {(item: Item) => HTMLElement} list.add puts one there
 * @param {HTMLElement} list.empty
 * @param {AbortSignal} list.signal
 */
export function paged({ load, element, add, empty, signal }) {
  const foot = h("div", "more", loading());
  /** @type {string | undefined} */
  let cursor = "";
  element.hidden = true;
  async function more() {
    const asked = foot.contains(document.activeElement);
    /** @type {Item[] | null} */
    let items = null;
    try {
      while (!items?.length && cursor !== undefined && !signal.aborted) [items, cursor] = await load(cursor);
    } catch (error) {
      return fill(foot, failedState(refusal(error), more));
    }
    const [first] = (items ?? []).map(add);
    element.hidden &&= !first;
    fill(foot, element.hidden ? empty : cursor && button("Show more", more));
    if (asked && first) Object.assign(first, { tabIndex: -1 }).focus();
  }
  more();
  return h("div", "", element, foot);
}
