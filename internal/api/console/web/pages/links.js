import * as api from "../lib/api.js";
import { copyButton } from "../lib/copy.js";
import { fill, h, painter } from "../lib/dom.js";
import { count, number, withoutScheme } from "../lib/format.js";
import { exactInput, select } from "../lib/forms.js";
import { address, poll, refusal } from "../lib/http.js";
import { icon } from "../lib/icons.js";
import { mayChange, runsCluster } from "../lib/rights.js";
import { badge, button, emptyState, heading, paged, timeAgo } from "../lib/widgets.js";
import { createCard } from "./create.js";
import { domainSelect } from "./link-options.js";
import { linkActions, linkAddress, shortName, statusBadge, statuses, summaryLine, tagLinks } from "./link-parts.js";
import { moveLinks } from "./move.js";

/** @typedef {Record<"q" | "tag" | "status" | "domain" | "account" | "created_by", string>} Filters */

const typingPauseMs = 250;
const refreshMs = 5000;

/** @param {View} view */
export function linksPage(view) {
  const { me, query, signal } = view;
  const given = (/** @type {keyof Filters} */ name) => query.get(name) ?? "";
  /** @type {Filters} */
  const filters = { q: given("q"), tag: given("tag"), status: given("status"), domain: given("domain"), account: given("account"), created_by: given("created_by") };
  const list = h("div");
  const exports = h("div", "actions");
  let listing = new AbortController();
  signal.addEventListener("abort", () => listing.abort());

  function reload() {
    if (signal.aborted) return;
    listing.abort();
    listing = new AbortController();
    history.replaceState(null, "", address("#/links", filters));
    fill(list, linkList(me, { ...filters }, listing.signal, reload));
    fill(exports, exportLink(filters, "csv", "CSV"), exportLink(filters, "jsonl", "JSONL"));
  }
  reload();

  const moveTag = async () => (await moveLinks(filters.account || me.account, filters.tag)) && reload();
  const foreign = filters.account !== "" && filters.account !== me.account;
  return [
    heading(foreign ? `Links of ${filters.account}` : "Links", null,
      foreign && h("a", { className: "button", href: address("#/bin", { account: filters.account }) }, icon("trash"), "Their bin"),
      filters.tag && runsCluster(me) && button("Move this tag’s links", moveTag, { icon: "leave" })),
    !me.read_only && !foreign && createCard(view, reload),
    !filters.tag && !filters.created_by && mostClicked(filters.account),
    h("section", { className: "card flush", ariaLabel: "All links" }, h("div", "toolbar", ...filterControls(me, filters, reload), exports), list),
  ];
}

/**
 * @param {Filters} filters
 * @param {string} format
 * @param {string} label
 */
const exportLink = (filters, format, label) =>
  h("a", { className: "button quiet", href: api.exportAddress({ ...filters, format }), download: `links.${format}`, title: "Export what the filters show", ariaLabel: `Export as ${label}` },
    icon("download"), label);

/**
 * @param {Identity} me
 * @param {Filters} filters changed in place
 * @param {() => void} changed
 */
function filterControls(me, filters, changed) {
  const search = exactInput({ name: "q", type: "search", value: filters.q, placeholder: "Search links", ariaLabel: "Search links" });
  const status = select("status", [["", "Any status"], ...Object.entries(statuses).map(([value, { label }]) => /** @type {[string, string]} */ ([value, label]))], filters.status);
  const domain = domainSelect({ none: "Any domain", value: filters.domain });
  /** @type {Map<string, string>} */
  const creators = new Map([["", "By anyone"], [me.id || me.key_name, "By me"]]);
  if (!creators.has(filters.created_by)) creators.set(filters.created_by, `By ${filters.created_by}`);
  const creator = select("created_by", [...creators], filters.created_by);
  creator.ariaLabel = "Created by";
  status.ariaLabel = "Status";
  domain.ariaLabel = "Domain";
  const apply = () => {
    Object.assign(filters, { q: search.value.trim(), status: status.value, domain: domain.value, created_by: creator.value });
    changed();
  };
  let typing = 0;
  search.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(apply, typingPauseMs);
  };
  status.onchange = domain.onchange = creator.onchange = apply;
  const dropTag = () => (location.hash = address("#/links", { ...filters, tag: "" }));
  return [
    h("div", { className: "search", role: "search" }, icon("search"), search),
    status,
    domain,
    creator,
    filters.tag && h("button", { className: "chip chosen", ariaLabel: `Stop filtering by the tag ${filters.tag}`, onclick: dropTag }, h("bdi", "", filters.tag), icon("close")),
  ];
}

/**
 * @param {Identity} me
 * @param {Filters} filters
 * @param {AbortSignal} signal
 * @param {() => void} emptied called when the last row is deleted
 */
function linkList(me, filters, signal, emptied) {
  const element = h("ul", "links");
  /** @type {Map<string, (link: Link) => void>} */
  const rows = new Map();
  let edits = 0;

  /** @param {Link} first */
  function add(first) {
    const row = element.appendChild(h("li"));
    /** @param {Link | null} changed */
    function report(changed) {
      edits++;
      if (changed) return paint(changed);
      (row.nextElementSibling ?? row.previousElementSibling)?.querySelector("a")?.focus();
      row.remove();
      if (!element.hasChildNodes()) emptied();
    }
    /** @type {(link: Link) => void} */
    const paint = painter(row, (link) => linkRow(link, filters, mayChange(me, link) ? linkActions(link, report, "quiet square") : []));
    rows.set(first.short_url, paint);
    paint(first);
    return row;
  }

  // Counts stay fresh on the first page. A search is too costly to repeat unasked.
  if (!filters.q) {
    poll(refreshMs, signal, async () => {
      const before = edits;
      const { links } = await api.listLinks(filters);
      if (edits === before && !document.querySelector("dialog")) links.forEach((link) => rows.get(link.short_url)?.(link));
    });
  }
  const load = (/** @type {string} */ cursor) => api.listLinks({ ...filters, cursor }).then((page) => /** @type {[Link[], string | undefined]} */ ([page.links, page.next_cursor]));
  return paged({ load, element, add, signal, empty: noLinks(me, filters) });
}

/**
 * @param {Identity} me
 * @param {Filters} filters
 */
function noLinks(me, { account, ...narrowing }) {
  if (Object.values(narrowing).some(Boolean)) {
    return emptyState("search", "Nothing matches", "Try fewer words, or another filter.", h("a", { className: "button", href: address("#/links", { account }) }, "Clear the filters"));
  }
  if (me.read_only || (account && account !== me.account)) return emptyState("link", "No links yet", "The links that this account makes will appear here.");
  return emptyState("link", "No links yet", "Paste a long link above, or bring the ones you already have.", h("a", { className: "button", href: "#/import" }, icon("upload"), "Import a file"));
}

/**
 * @param {Link} link
 * @param {Filters} filters
 * @param {Child[]} actions
 */
function linkRow(link, filters, actions) {
  return [
    h("div", "about",
      h("div", "name",
        h("a", { href: linkAddress(link) }, shortName(link)),
        link.status !== "active" && statusBadge(link),
        link.rules.length > 0 && badge(count(link.rules.length, "rule")),
        link.has_password && h("span", { className: "muted", role: "img", title: "Has a password", ariaLabel: "Has a password" }, icon("lock")),
        ...tagLinks(link, filters)),
      summaryLine(link)),
    h("div", "numbers", h("span", "clicks", count(link.clicks_total, "click")), timeAgo(link.created_at)),
    h("div", "actions", copyButton(link.short_url, { className: "quiet square", about: withoutScheme(link.short_url) }), ...actions),
  ];
}

/**
 * Shows the three links with most clicks, once there are three.
 * @param {string} account
 */
function mostClicked(account) {
  const section = h("section", { className: "top", hidden: true });
  api.topLinks({ account, limit: "3" }).then(({ links }) => {
    const clicked = (links ?? []).filter((link) => link.clicks_total > 0);
    section.hidden = clicked.length < 3;
    fill(section, h("h2", "", "Most clicked"), ...clicked.map((link) =>
      h("a", { className: "card", href: linkAddress(link) },
        shortName(link),
        h("strong", "", count(link.clicks_total, "click")),
        h("span", "hint", `${number(link.clicks_24h)} in the last 24 hours`))));
  }, refusal);
  return section;
}
