import { h } from "./dom.js";
import { ago, dateTime } from "./format.js";
import { refusal } from "./http.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

/** @import {IconName} from "./icons.js" */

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
 * @param {(control: HTMLElement) => unknown} action
 * @param {object} options
 * @param {IconName} [options.icon]
 * @param {string} [options.className]
 * @param {string} [options.about] tells apart the buttons of a list
 * @param {string} [options.key] is for a button whose label changes, and which stays the same one
 */
export function button(label, action, { icon: name, className = "", about, key = label } = {}) {
  const bare = className.includes("square");
  /** @param {Event} event */
  function onclick(event) {
    const shown = /** @type {HTMLElement} */ (event.currentTarget);
    whileBusy(shown, () => action(shown)).catch((error) => toast(refusal(error).message, "danger"));
  }
  const control = h("button", { type: "button", className, key, onclick }, name && icon(name), !bare && label);
  if (bare) control.title = label;
  if (bare || about) control.ariaLabel = about ? `${label} ${about}` : label;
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

/**
 * Returns a notice that starts with its verdict.
 * @type {(tone: Tone, headline: string, ...text: Child[]) => HTMLElement}
 */
export const finding = (tone, headline, ...text) => notice(tone, h("strong", "", headline), " ", ...text);

/** @param {string} time */
export const timeAgo = (time) => h("time", { dateTime: time, title: dateTime(time) }, ago(time));

/**
 * @param {string} label
 * @param {...Child} value
 */
export const tile = (label, ...value) => h("div", "tile", h("dt", "", label), h("dd", "", ...value));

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
 * Returns a link that looks like a button.
 * @param {string} label
 * @param {string} href
 * @param {IconName} [name]
 */
export const linkButton = (label, href, name, className = "") => h("a", { className: `button ${className}`, href }, name && icon(name), label);

/**
 * @param {number} done
 * @param {number} all 0 while it is not known
 * @param {string} text
 */
export function progressBar(done, all, text) {
  const bar = h("progress", { ariaLabel: "Progress", ...(all > 0 && { max: all, value: done }) });
  return h("div", "progress", bar, h("span", "hint", text));
}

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
 * Explains why something could not be loaded.
 * @param {Refusal} refused
 * @param {() => unknown} retry
 */
export function failedState(refused, retry) {
  const state = refused.reason === "not_found"
    ? emptyState("search", "Not found", refused.message, linkButton("Go to your links", "#/links"))
    : emptyState("alert", "This could not be loaded", refused.message, button("Try again", retry));
  return Object.assign(state, { role: "alert" });
}

/**
 * Returns a table that turns into a stack of labelled cells on a phone.
 * @template Item
 * @param {string[]} columns "" heads a column of buttons
 * @param {Item[]} items
 * @param {(item: Item, index: number) => Child[]} cellsOf
 * @param {(item: Item) => string} [keyOf] is needed where rows have controls, and come and go
 */
export function table(columns, items, cellsOf, keyOf) {
  const head = h("tr", "", ...columns.map((name) => h("th", { scope: "col" }, name || h("span", "unseen", "Actions"))));
  /** @type {(content: Child, column: number) => HTMLElement} */
  const cell = (content, column) => {
    const element = h("td", "", content && h("div", "", content));
    element.dataset.label = columns[column];
    return element;
  };
  const rows = items.map((item, i) => h("tr", keyOf ? { key: keyOf(item) } : "", ...cellsOf(item, i).map(cell)));
  return h("table", "", h("thead", "", head), h("tbody", "", ...rows));
}
