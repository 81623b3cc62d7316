// What the pages that show a link have in common.
import { copyButton } from "../lib/copy.js";
import { h } from "../lib/dom.js";
import { count, withoutScheme } from "../lib/format.js";
import { address } from "../lib/http.js";
import { icon } from "../lib/icons.js";
import { mayChange } from "../lib/rights.js";
import { badge, notice, timeAgo } from "../lib/widgets.js";
import { linkActions } from "./link-actions.js";

/** @type {Record<Status, {label: string, tone: Tone, meaning: string}>} */
export const statuses = {
  active: { label: "Active", tone: "good", meaning: "" },
  scheduled: { label: "Scheduled", tone: "accent", meaning: "This link has not started. Until it does, visitors are told that it does not exist." },
  disabled: { label: "Disabled", tone: "neutral", meaning: "This link is switched off. Visitors are told that it is no longer available." },
  expired: { label: "Expired", tone: "neutral", meaning: "This link has expired. A later expiry brings it back." },
  exhausted: { label: "Used up", tone: "neutral", meaning: "This link has reached its click limit. A higher limit brings it back." },
  flagged: { label: "Flagged", tone: "warning", meaning: "An admin flagged this link. Visitors see a warning before they go on." },
  blocked: { label: "Blocked", tone: "danger", meaning: "An admin took this link down, blocked its destination or suspended its account." },
};

/** @param {Link} link */
export const statusBadge = (link) => badge(statuses[link.status].label, statuses[link.status].tone);

/** @param {LinkName} link */
export const linkAddress = (link) => address(`#/links/${encodeURIComponent(link.code)}`, { domain: link.domain });

/**
 * Shows a short link with the weight on its code.
 * @param {Link} link
 */
export const shortName = (link) => h("span", "short", h("span", "host", frontOf(link)), h("bdi", "", link.code));

/**
 * Returns what stands before the code in a short URL: the host, and the base URL's path if it has one.
 * @param {Link} link
 */
function frontOf(link) {
  const segments = withoutScheme(link.short_url).split("/");
  return `${segments.slice(0, -link.code.split("/").length).join("/")}/`;
}

/**
 * Shows as much of a link's title and destination as fits on a line.
 * @param {Link} link
 */
export const summaryLine = (link) =>
  h("span", { className: "destination", title: link.long_url }, link.title && h("bdi", "title", link.title), h("span", "", withoutScheme(link.long_url)));

/**
 * @param {string} url
 * @param {Child} text
 */
export const outsideLink = (url, text = url) => h("a", { href: url, target: "_blank", rel: "noreferrer" }, text);

/**
 * @param {Link} link
 * @param {Query} filters those to keep when a tag is chosen
 */
export const tagLinks = (link, filters) =>
  (link.tags ?? []).map((tag) => h("a", { className: "chip", href: address("#/links", { ...filters, tag }) }, h("bdi", "", tag)));

/**
 * Warns of the visitors whom stopping a link does not reach, or returns "".
 * @param {Link} link
 */
export const rememberedRedirect = (link) =>
  link.redirect_status === 301 || link.redirect_status === 308
    ? `Browsers that have followed its ${link.redirect_status} may keep going to its destination for a day.`
    : "";

/**
 * Says what a link's status means, unless it is active.
 * @param {Link} link
 */
export function statusNotice(link) {
  const { tone, meaning } = statuses[link.status];
  return link.status !== "active" && notice(tone, meaning, link.status !== "scheduled" && ` ${rememberedRedirect(link)}`);
}

/**
 * Returns a link as a row of a list.
 * @param {Identity} me
 * @param {Link} link
 * @param {Query} filters those to keep when a tag is chosen
 * @param {Child} [checkbox]
 */
export function linkRow(me, link, filters, checkbox) {
  return h("li", { key: link.short_url },
    checkbox,
    h("div", "about",
      h("div", "name",
        h("a", { href: linkAddress(link) }, shortName(link)),
        link.status !== "active" && statusBadge(link),
        link.rules.length > 0 && badge(count(link.rules.length, "rule")),
        link.has_password && h("span", { className: "muted", role: "img", title: "Has a password", ariaLabel: "Has a password" }, icon("lock")),
        ...tagLinks(link, filters)),
      summaryLine(link)),
    h("div", "numbers", h("span", "clicks", count(link.clicks_total, "click")), timeAgo(link.created_at)),
    h("div", "actions",
      copyButton(link.short_url, { className: "quiet square", about: withoutScheme(link.short_url) }),
      ...(mayChange(me, link) ? linkActions(link, "quiet square") : [])));
}
