import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { withoutScheme } from "../lib/format.js";
import { select } from "../lib/forms.js";
import { address, news, refusal } from "../lib/http.js";
import { icon } from "../lib/icons.js";
import { pagedList, searchBox } from "../lib/lists.js";
import { paint } from "../lib/paint.js";
import { choose, chosen } from "../lib/place.js";
import { toast } from "../lib/toast.js";
import { button, emptyState, heading, linkButton } from "../lib/widgets.js";
import { bulkSelection } from "./bulk.js";
import { domainSelect } from "./choices.js";
import { shortenMany } from "./create-many.js";
import { createCard } from "./create.js";
import { linkRow, statuses } from "./link-parts.js";
import { tagFilter } from "./tag-picker.js";
import { tagAddress } from "./tags.js";

/** @typedef {Record<"q" | "tag" | "status" | "domain" | "account" | "created_by", string>} Filters */

const maxAgeMs = 5000;

/** @returns {Filters} */
const filters = () => ({
  q: chosen("q"),
  tag: chosen("tag"),
  status: chosen("status"),
  domain: chosen("domain"),
  account: chosen("account"),
  created_by: chosen("created_by"),
});

/** @param {View} view */
export function linksPage(view) {
  const { me, signal } = view;
  const account = chosen("account");
  const isForeign = account !== "" && account !== me.account;
  const head = h("div");
  const selection = bulkSelection(me, () => list.repaint());
  const watchman = rowWatchman(signal);

  const list = pagedList({
    name: "links",
    load: (paging) => api.listLinks({ ...filters(), ...paging }).then((page) => [page.links, page.next_cursor]),
    render(/** @type {Link[]} */ loaded) {
      const links = watchman.admit(loaded, list.element.matches(":hover"));
      selection.offer(links);
      return h("ul", "links", ...links.map((link) => linkRow(me, link, filters(), selection.checkbox(link))));
    },
    empty() {
      watchman.admit([], false);
      selection.offer([]);
      return noLinks(me, filters());
    },
    signal,
    maxAgeMs,
  });

  function showFilters() {
    const { tag } = filters();
    paint(head, heading(isForeign ? `Links of ${account === "*" ? "every account" : account}` : "Links", null,
      tag && account !== "*" && linkButton("This tag’s page", tagAddress(tag, account), "tag"),
      isForeign && account !== "*" && linkButton("Their bin", address("#/bin", { account }), "trash"),
      !me.read_only && !isForeign && button("Shorten many", () => shortenMany(me, ""), { icon: "list" }),
      exportLink("csv", "CSV"),
      exportLink("jsonl", "JSONL")));
  }
  function changed() {
    watchman.forget();
    list.restart();
    showFilters();
  }
  showFilters();
  const toolbar = h("div", "toolbar", selection.all, ...filterControls(view, changed));
  return [
    head,
    !me.read_only && !isForeign && createCard(view),
    h("section", { className: "card flush", ariaLabel: "All links" }, toolbar, list.element),
    selection.bar,
  ];
}

/**
 * Keeps what colleagues do from surprising someone at the list: no row moves in under the pointer, and one that goes is explained.
 * @param {AbortSignal} signal
 */
function rowWatchman(signal) {
  /** @type {Link[]} */
  let shown = [];
  let ownWrite = 0;
  news.addEventListener("written", () => (ownWrite = Date.now()), { signal });
  const maxExplained = 3;

  /** @param {Link} link */
  const explain = (link) =>
    api.getLink(link).catch((error) => {
      if (refusal(error).reason === "not_found" && !signal.aborted) toast(`${withoutScheme(link.short_url)} has been deleted elsewhere.`, "warning");
    });
  return {
    /**
     * @param {Link[]} links
     * @param {boolean} isPointedAt
     */
    admit(links, isPointedAt) {
      const isOwnDoing = Date.now() - ownWrite < maxAgeMs;
      const [before, now] = [shown, links].map((some) => new Set(some.map((link) => link.short_url)));
      if (!isOwnDoing) shown.filter((link) => !now?.has(link.short_url)).slice(0, maxExplained).forEach(explain);
      const firstKnown = links.findIndex((link) => before?.has(link.short_url));
      shown = isPointedAt && !isOwnDoing && firstKnown > 0 ? links.slice(firstKnown) : links;
      return shown;
    },
    forget: () => (shown = []),
  };
}

/**
 * @param {string} format
 * @param {string} label
 */
function exportLink(format, label) {
  const target = { href: api.exportAddress({ ...filters(), format }), download: `links.${format}` };
  return h("a", { className: "button", ...target, title: "Export what the filters show", ariaLabel: `Export as ${label}` }, icon("download"), label);
}

/**
 * @param {View} view
 * @param {() => void} changed
 */
function filterControls({ me, signal }, changed) {
  /** @param {Record<string, string>} choices */
  function narrow(choices) {
    choose(choices);
    changed();
  }
  /** @type {[string, string][]} */
  const statusChoices = Object.entries(statuses).map(([value, { label }]) => [value, label]);
  const creators = new Map([["", "By anyone"], [me.id || me.key_name, "By me"]]);
  if (!creators.has(chosen("created_by"))) creators.set(chosen("created_by"), `By ${chosen("created_by")}`);
  const selects = Object.entries({
    "Status": select("status", [["", "Any status"], ...statusChoices], chosen("status")),
    "Filter by domain": domainSelect(signal, { none: "Any domain", value: chosen("domain") }),
    "Created by": select("created_by", [...creators], chosen("created_by")),
  }).map(([ariaLabel, control]) => Object.assign(control, { ariaLabel, onchange: () => narrow({ [control.name]: control.value }) }));
  return [searchBox("Search links", "q", changed), tagFilter((tag) => narrow({ tag })), ...selects];
}

/**
 * @param {Identity} me
 * @param {Filters} filters
 */
function noLinks(me, { account, ...narrowing }) {
  if (!Object.values(narrowing).some(Boolean)) return noLinksYet(me, account);
  return emptyState("search", "Nothing matches", "Try fewer words, or another filter.", linkButton("Clear the filters", address("#/links", { account })));
}

/**
 * @param {Identity} me
 * @param {string} account
 */
export function noLinksYet(me, account) {
  if (me.read_only || (account && account !== me.account)) return emptyState("link", "No links yet", "The links that this account makes will appear here.");
  return emptyState("link", "No links yet", "Paste a long link above, or bring the ones you already have.", linkButton("Import a file", "#/import", "upload"));
}
