import * as api from "../lib/api.js";
import { agree } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { count, number, splitLines } from "../lib/format.js";
import { field, form, submitButton } from "../lib/forms.js";
import { listCard } from "../lib/lists.js";
import { runsCluster } from "../lib/rights.js";
import { toast } from "../lib/toast.js";
import { button, emptyState, heading, table } from "../lib/widgets.js";
import { feedsCard } from "./feeds.js";
import { shortName, summaryLine } from "./link-parts.js";

/** So many stopped links are looked at before a block is confirmed. */
const maxCounted = 1000;
const shownStopped = 5;

/** @param {View} view */
export function blocklistPage({ me, signal }) {
  const placeholder = "bad.example\nfiles.example/phishing/";
  const entries = h("textarea", { name: "entries", rows: 3, required: true, spellcheck: false, autocapitalize: "none", placeholder });
  async function submit() {
    const sent = entries.value;
    if ((await blockEntries(splitLines(sent))) && entries.value === sent) entries.value = "";
  }
  /** @param {string} entry */
  const row = (entry) =>
    h("li", { key: entry }, h("code", "", entry), runsCluster(me) && button("Unblock", () => unblock(entry), { className: "small", about: entry }));
  return [
    heading("Blocklist", "Links to these destinations stop working, and no new ones can be made."),
    runsCluster(me) && h("section", "card",
      form(submit, () => entries,
        field("Domains or URL prefixes, one a line", entries, { hint: "A domain includes its subdomains. End a folder with a slash." }),
        h("div", "actions", submitButton("Block")))),
    feedsCard(runsCluster(me), signal),
    listCard({
      things: "entries",
      load: (query) => api.listBlocklist(query).then((page) => [page.entries, page.next_cursor]),
      render: (/** @type {string[]} */ blocked) => h("ul", "entries", ...blocked.map(row)),
      empty: () => emptyState("ban", "Nothing is blocked", "For a long list or a hosts file, follow it as a feed, or run skiff blocklist add --file."),
      signal,
    }),
  ];
}

/** @param {string} entry */
async function unblock(entry) {
  await api.unblock([entry]);
  toast(`Unblocked ${entry}`, "good", () => api.block([entry]));
}

/**
 * Blocks entries, after asking if that stops working links. It reports whether it did.
 * @param {string[]} entries
 * @param {Link} [reported] a link that is meant to stop
 */
export async function blockEntries(entries, reported) {
  const stopped = (await linksStoppedBy(entries)).filter((link) => link.short_url !== reported?.short_url);
  if (stopped.length > 0 && !(await agreeToStop(stopped, reported ? "other link" : "working link"))) return false;
  const { changed } = await api.block(entries);
  // An undo must not lift what was blocked before.
  const undo = changed === entries.length ? () => api.unblock(entries) : undefined;
  toast(changed === 0 ? "That was blocked already" : `Blocked ${entries.length === 1 ? entries[0] : count(changed, "entry", "entries")}`, "good", undo);
  return true;
}

/** @param {string[]} entries */
async function linksStoppedBy(entries) {
  /** @type {Link[]} */
  const links = [];
  /** @type {string | undefined} */
  let cursor = "";
  while (cursor !== undefined && links.length < maxCounted) {
    const page = await api.tryBlocklist(entries, { cursor, limit: String(maxCounted) });
    links.push(...page.links);
    cursor = page.next_cursor;
  }
  return links;
}

/**
 * @param {Link[]} links
 * @param {string} kind
 */
function agreeToStop(links, kind) {
  const howMany = `${links.length >= maxCounted - 1 ? "at least " : ""}${count(links.length, kind)}`;
  const mostClicked = links.toSorted((a, b) => b.clicks_total - a.clicks_total).slice(0, shownStopped);
  return agree(`Stop ${howMany}?`, "Block it",
    table(["Link", "Clicks"], mostClicked, (link) => [h("div", "lines", shortName(link), summaryLine(link)), number(link.clicks_total)]));
}
