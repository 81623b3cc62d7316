import * as api from "../lib/api.js";
import { copyButton } from "../lib/copy.js";
import { h, painter } from "../lib/dom.js";
import { dateTime, number } from "../lib/format.js";
import { address, poll } from "../lib/http.js";
import { mayChange, runsCluster } from "../lib/rights.js";
import { backLink, button, facts, heading, notice } from "../lib/widgets.js";
import { historyList } from "./history.js";
import { linkActions, outsideLink, shortName, statusBadge, statuses, summaryLine, tagLinks } from "./link-parts.js";
import { moveLink } from "./move.js";
import { qrCode, styleQRCode } from "./qr.js";
import { rulesTable, trialForm } from "./rules.js";
import { statistics } from "./statistics.js";

const refreshMs = 2000;

/** @param {View} view */
export async function linkPage({ me, subject, query, signal }) {
  const first = await api.getLink({ code: subject, domain: query.get("domain") ?? "" });
  /** @param {Link} link */
  const ownerOf = (link) => ({ account: link.account === me.account ? "" : link.account });
  const list = address("#/links", ownerOf(first));
  const head = h("div", "stack");
  const details = h("section", "card");
  const rules = h("section", "card flush");
  const history = h("section", "card flush");
  const clicks = statistics(first);
  let edits = 0;

  /** @param {Link | null} changed */
  function report(changed) {
    edits++;
    if (changed) show(changed);
    else if (!signal.aborted) location.replace(list);
  }
  const paintHead = painter(head, (/** @type {Link} */ link) => [
    heading(h("span", "name", outsideLink(link.short_url, shortName(link)), statusBadge(link)), summaryLine(link),
      copyButton(link.short_url, { className: "primary" }), ...(mayChange(me, link) ? linkActions(link, report) : []),
      runsCluster(me) && button("Move", () => moveLink(link).then((moved) => moved && report(moved)), { icon: "leave" })),
    link.status !== "active" && notice(statuses[link.status].tone, statuses[link.status].meaning),
  ]);
  const paintDetails = painter(details, (/** @type {Link} */ link) => [h("h2", "", "Details"), linkFacts(link, ownerOf(link))]);
  const paintRules = painter(rules, (/** @type {Link} */ link) => [
    h("div", "card-head", h("h2", "", "Rules")),
    rulesTable(link, (url) => destination(link, url)),
    h("div", "trial", trialForm(link)),
  ]);
  // Whatever changes the link adds to its history.
  const paintHistory = painter(history, () => [h("div", "card-head", h("h2", "", "History")), historyList(first, signal)]);
  /** @param {Link} link */
  function show(link) {
    // Without the counts, so that a click does not redraw the buttons.
    const settled = { ...link, clicks_total: 0, clicks_24h: 0 };
    for (const paint of [paintHead, paintRules, paintHistory]) paint({ ...settled, clicks_used: 0 });
    rules.hidden = link.rules.length === 0;
    paintDetails(settled);
    clicks.showTotals(link);
  }
  show(first);
  poll(refreshMs, signal, async () => {
    const before = edits;
    const [link] = await Promise.all([api.getLink(first), clicks.refresh()]);
    if (edits === before) show(link);
  });

  const qr = qrCode(first);
  const styling = button("Style", () => styleQRCode(first), { className: "small", about: "the QR code" });
  return [
    backLink("Links", list),
    head,
    ...clicks.sections,
    h("div", "split", details, h("section", "card code-card", h("h2", "", "QR code"), qr.image, h("div", "actions", ...qr.downloads, styling))),
    rules,
    history,
  ];
}

/**
 * A destination that has been reported cannot be followed by a slip.
 * @type {(link: Link, url: string) => Child}
 */
const destination = (link, url) => (link.status === "blocked" || link.moderation ? url : outsideLink(url));

/**
 * @param {Link} link
 * @param {Query} owner
 */
function linkFacts(link, owner) {
  const creator = h("a", { href: address("#/links", { ...owner, created_by: link.created_by }) }, h("bdi", "", link.created_by));
  return facts([
    ["Destination", destination(link, link.long_url)],
    ["Kind", link.editable ? "Editable: where it leads can be changed" : "Fixed: nobody can change where it leads"],
    ["Paths", link.forward_path && "What follows the code is added to the destination"],
    ["Title", link.title && h("bdi", "", link.title)],
    ["Tags", Boolean(link.tags?.length) && h("div", "name", ...tagLinks(link, owner))],
    ["Created", h("span", "", dateTime(link.created_at), link.created_by && " by ", link.created_by && creator)],
    ["Account", link.account],
    ["Last click", link.last_clicked_at && dateTime(link.last_clicked_at)],
    ["Starts", link.starts_at && dateTime(link.starts_at)],
    ["Expires", link.expires_at ? dateTime(link.expires_at) : "Never"],
    ["Click limit", link.max_clicks !== null && `${number(link.clicks_used)} of ${number(link.max_clicks)} used`],
    ["Password", link.has_password && "Asked of each visitor"],
    ["Redirect", `${link.redirect_status}${link.forward_query ? ", with the visitor’s query" : ""}`],
  ]);
}
