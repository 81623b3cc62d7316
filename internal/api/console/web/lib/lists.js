// Lists that come in pages, and can be searched.
import { h } from "./dom.js";
import { capital } from "./format.js";
import { exactInput } from "./forms.js";
import { icon } from "./icons.js";
import { live } from "./live.js";
import { choose, chosen, place } from "./place.js";
import { button, emptyState } from "./widgets.js";

/**
 * @template Item
 * @typedef {(query: {cursor: string, limit: string}) => Promise<[items: Item[], next: string | undefined]>} PageLoader
 */

const maxPageItems = 1000;
const typingPauseMs = 250;

/**
 * Shows the first page of a list, and more on request. Coming back to the page shows as many again.
 * @template Item
 * @param {object} list
 * @param {string} list.name tells the lists of one page apart
 * @param {PageLoader<Item>} list.load
 * @param {(items: Item[]) => Child} list.render
 * @param {() => Child} list.empty
 * @param {AbortSignal} list.signal
 * @param {number} [list.pageItems]
 * @param {number} [list.maxAgeMs]
 */
export function pagedList({ name, load, render, empty, signal, pageItems = 50, maxAgeMs = 10_000 }) {
  // A page of a search may be short or empty, so a load asks for the most and is content with the least.
  let least = place().rows.get(name) ?? 1;
  let most = Math.max(least, pageItems);

  const loader = () => async () => {
    /** @type {Item[]} */
    const items = [];
    /** @type {string | undefined} */
    let cursor = "";
    const { signal: wanted } = listing;
    while (cursor !== undefined && items.length < least && !wanted.aborted && !signal.aborted) {
      const [page, next] = await load({ cursor, limit: String(Math.min(most - items.length, maxPageItems)) });
      items.push(...page);
      cursor = next;
    }
    return { items, hasMore: cursor !== undefined };
  };
  let listing = new AbortController();

  /** @param {number} shown */
  async function showMore(shown) {
    least = shown + 1;
    most = shown + pageItems;
    await region.reload();
    const firstNew = region.element.querySelectorAll(":scope > ul > li, tbody > tr")[shown];
    if (firstNew instanceof HTMLElement) Object.assign(firstNew, { tabIndex: -1 }).focus({ preventScroll: true });
  }

  const region = live(loader(), signal, ({ items, hasMore }) => {
    least = Math.max(least, items.length);
    place().rows.set(name, least);
    if (items.length === 0) return [empty()];
    return [render(items), hasMore && h("div", "more", button("Show more", () => showMore(items.length)))];
  }, { maxAgeMs });

  /** Starts over, for a load that now asks for something else. */
  function restart() {
    listing.abort();
    listing = new AbortController();
    least = 1;
    most = pageItems;
    region.follow(loader());
  }
  return { element: region.element, repaint: region.repaint, restart };
}

/**
 * Returns a field whose text is kept in the address.
 * @param {string} label
 * @param {string} parameter
 * @param {() => void} changed
 */
export function searchBox(label, parameter, changed) {
  const control = exactInput({ name: parameter, type: "search", value: chosen(parameter), placeholder: label, ariaLabel: label });
  let typing = 0;
  function search() {
    clearTimeout(typing);
    if (!control.isConnected || control.value.trim() === chosen(parameter)) return;
    choose({ [parameter]: control.value.trim() }, { isTyped: true });
    changed();
  }
  control.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(search, typingPauseMs);
  };
  control.onchange = search;
  return h("div", "search", icon("search"), control);
}

/**
 * Returns a card with a list and its search.
 * @template Item
 * @param {object} card
 * @param {string} card.things what the list has, in the plural
 * @param {string} [card.title] heads the card on a page that has several, each with a parameter of its own
 * @param {Child} [card.action]
 * @param {(query: {q: string, cursor: string, limit: string}) => ReturnType<PageLoader<Item>>} card.load
 * @param {(items: Item[]) => Child} card.render
 * @param {() => Child} card.empty
 * @param {AbortSignal} card.signal
 */
export function listCard({ things, title, action, load, render, empty, signal }) {
  const parameter = title ? things : "q";
  const list = pagedList({
    name: things,
    load: (paging) => load({ q: chosen(parameter), ...paging }),
    render,
    empty: () => (chosen(parameter) ? emptyState("search", "Nothing matches", "Try fewer words, or another spelling.") : empty()),
    signal,
  });
  const search = searchBox(`Search ${things}`, parameter, list.restart);
  return h("section", { className: "card flush", ariaLabel: title ?? capital(things) },
    h("div", "toolbar", title && h("h2", "", title), search, action),
    list.element);
}

/**
 * Searches and pages a list that the API gives whole.
 * @template Item
 * @param {() => Promise<Item[]>} loadAll
 * @param {(item: Item) => string[]} textsOf
 * @returns {(query: {q: string, cursor: string, limit: string}) => ReturnType<PageLoader<Item>>}
 */
export const wholeList = (loadAll, textsOf) => async ({ q, cursor, limit }) => {
  const words = q.toLowerCase().split(/\s+/);
  const found = (await loadAll()).filter((item) => words.every((word) => textsOf(item).join(" ").toLowerCase().includes(word)));
  const end = Number(cursor) + Number(limit);
  return [found.slice(Number(cursor), end), end < found.length ? String(end) : undefined];
};
