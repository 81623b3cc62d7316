// Parts of a page that show what the store has, and say when that is not current.
import { h } from "./dom.js";
import { clockTime } from "./format.js";
import { icon } from "./icons.js";
import { paint } from "./paint.js";
import { watch } from "./store.js";
import { failedState, loading } from "./widgets.js";

/** @import {Snapshot} from "./store.js" */

/**
 * @template Data
 * @param {() => Promise<Data>} first loads the data
 * @param {AbortSignal} signal
 * @param {(data: Data, snapshot: Snapshot<Data>) => Child[]} render builds new elements each time
 * @param {object} [options]
 * @param {number} [options.maxAgeMs]
 * @param {string} [options.className]
 * @param {(refused: Refusal) => Child} [options.missing] explains an answer of not_found
 */
export function live(first, signal, render, { maxAgeMs, className = "", missing } = {}) {
  const element = h("div", `region ${className}`, loading());
  let following = new AbortController();
  let reload = async () => {};
  let repaint = () => {};

  /** @param {Snapshot<Data>} snapshot */
  function show(snapshot) {
    const { data, error, isStale } = snapshot;
    repaint = () => show(snapshot);
    element.ariaBusy = null;
    element.classList.toggle("stale", isStale);
    if (data !== undefined) paint(element, isStale && staleNote(snapshot), ...render(data, snapshot));
    else if (error) paint(element, (error.reason === "not_found" && missing?.(error)) || failedState(error, reload));
  }

  /**
   * Shows other data, such as another filter's. The old stays, marked as busy, until that arrives.
   * @param {() => Promise<Data>} load
   */
  function follow(load) {
    following.abort();
    following = new AbortController();
    element.ariaBusy = "true";
    reload = watch(load, AbortSignal.any([signal, following.signal]), show, maxAgeMs);
  }
  follow(first);
  return { element, follow, reload: () => reload(), repaint: () => repaint() };
}

/** @param {Snapshot<unknown>} snapshot */
function staleNote({ time, error }) {
  const reason = h("span", "reason", error?.message ?? "Skiff is slow to answer.");
  return h("p", "stale-note", icon("history"), h("span", "", `Out of date: this is from ${clockTime(time)}. `, reason));
}
