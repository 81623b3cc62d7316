import * as api from "../lib/api.js";
import { copyButton } from "../lib/copy.js";
import { fill, h } from "../lib/dom.js";
import { dateTime, number } from "../lib/format.js";
import { address } from "../lib/http.js";
import { live } from "../lib/live.js";
import { backLink, backTo, chosen } from "../lib/place.js";
import { mayChange, runsCluster } from "../lib/rights.js";
import { watch } from "../lib/store.js";
import { button, emptyState, facts, failedState, heading, linkButton } from "../lib/widgets.js";
import { historyCard } from "./history.js";
import { linkActions } from "./link-actions.js";
import { outsideLink, shortName, statusBadge, statusNotice, summaryLine, tagLinks } from "./link-parts.js";
import { moveLink } from "./move.js";
import { qrCode, styleQRCode } from "./qr.js";
import { rulesTable, trialForm } from "./rules.js";
import { linkReport } from "./statistics.js";

const maxAgeMs = 2000;

/** @param {View} view */
export function linkPage({ me, subject, signal }) {
  const name = { code: subject, domain: chosen("domain") };
  const load = () => api.getLink(name);
  /** @param {Link} link */
  const ownerOf = (link) => ({ account: link.account === me.account ? "" : link.account });
  const leave = () => signal.aborted || location.replace(backTo("links"));
  const body = h("div", "stack");
  /** @type {AbortController | undefined} ends the parts below the heading, which need the link to exist */
  let parts;
  let hasExisted = false;

  /** @param {Refusal} refused */
  function missing(refused) {
    const title = h("h1", "unseen", subject);
    if (!hasExisted) return h("div", "", title, failedState(refused, () => {}));
    const text = "Someone did so while this page was open, or moved it to another account.";
    return h("div", { role: "alert" }, title, emptyState("trash", "This link has been deleted", text, linkButton("Look in the bin", "#/bin")));
  }
  const head = live(load, signal, (link) => [
    heading(h("span", "name", outsideLink(link.short_url, shortName(link)), statusBadge(link)), summaryLine(link),
      copyButton(link.short_url, { className: "primary" }),
      ...(mayChange(me, link) ? linkActions(link, "", leave) : []),
      runsCluster(me) && button("Move", () => moveLink(link), { icon: "leave" })),
    statusNotice(link),
  ], { maxAgeMs, className: "stack", missing });

  watch(load, signal, ({ data: first }) => {
    if (!first) {
      parts?.abort();
      parts = undefined;
      return fill(body);
    }
    if (parts) return;
    parts = new AbortController();
    hasExisted = true;
    const shown = AbortSignal.any([signal, parts.signal]);
    const details = live(load, shown, (link) => detailCards(link, ownerOf(link)), { className: "stack" });
    fill(body, ...linkReport(first, shown), details.element, historyCard(first, shown));
  });
  return [backLink("Links", "links"), head.element, body];
}

/**
 * @param {Link} link
 * @param {Query} owner
 */
function detailCards(link, owner) {
  const qr = qrCode(link);
  const styling = button("Style", () => styleQRCode(link), { className: "small", about: "the QR code" });
  return [
    h("div", "split",
      h("section", "card", h("h2", "", "Details"), linkFacts(link, owner)),
      h("section", "card code-card", h("h2", "", "QR code"), qr.image, h("div", "actions", ...qr.downloads, styling))),
    link.rules.length > 0 && h("section", "card flush",
      h("div", "card-head", h("h2", "", "Rules")),
      rulesTable(link, (url) => destination(link, url)),
      h("div", "trial", trialForm(link))),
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
