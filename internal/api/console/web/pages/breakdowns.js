// Where clicks went and came from, as cards of bars.
import { h, withVariable } from "../lib/dom.js";
import { capital, date, number } from "../lib/format.js";
import { Refusal } from "../lib/http.js";
import { linkAddress, shortName } from "./link-parts.js";
import { csvLink } from "./statistics.js";

const shownShares = 8;
const systemNames = new Map([["ios", "iOS"], ["macos", "macOS"]]);
const regions = new Intl.DisplayNames("en", { type: "region" });
const noClicks = "No clicks in this span.";

/** @param {{clicks: number}[]} parts */
export const sum = (parts) => parts.reduce((total, part) => total + part.clicks, 0);

/** @param {string} code */
const countryName = (code) => (/^[A-Z]{2}$/.test(code) && regions.of(code)) || code;

/** @param {Stats} stats */
export const breakdowns = ({ referrers, countries, devices, os, browsers, rules, visitors }) => [
  breakdown("Referrers", referrers, (name) => name),
  breakdown("Countries", countries, countryName, "Skiff knows countries once its operator gives it a location database or a CDN’s header."),
  breakdown("Devices", devices, capital),
  breakdown("Systems", os, (name) => systemNames.get(name) ?? capital(name)),
  breakdown("Browsers", browsers, capital),
  rules && breakdown("Clicks by rule", rules, (name) => (name === "default" ? "No rule" : `Rule ${name}`)),
  visitors && visitorsCard(visitors),
];

/**
 * @param {Link[] | Refusal} links
 * @param {string} csvAddress
 */
export function topCard(links, csvAddress) {
  if (links instanceof Refusal) return sharesCard("Most clicked", [], links.message);
  const most = links[0]?.clicks_in_span ?? 0;
  const rows = links.map((link) => {
    const clicks = link.clicks_in_span ?? 0;
    const name = h("a", { href: linkAddress(link), title: link.title || link.long_url }, shortName(link));
    return withVariable(h("li", { key: link.short_url }, name, h("strong", "", number(clicks))), "--part", clicks / most);
  });
  return sharesCard("Most clicked", rows, rows.length === 0 && noClicks, rows.length > 0 && csvLink("the most clicked links", csvAddress));
}

/** @param {NonNullable<Stats["visitors"]>} days */
function visitorsCard(days) {
  const latest = days.slice(-shownShares).reverse();
  const most = Math.max(...latest.map((day) => day.visitors));
  const rows = latest.map((day) =>
    withVariable(h("li", "", h("bdi", "", date(`${day.date}T12:00`)), h("strong", "", number(day.visitors))), "--part", day.visitors / most));
  return sharesCard("Visitors", rows, `Estimates for days in UTC.${days.length > latest.length ? " The CSV has every day." : ""}`);
}

/**
 * @param {string} title
 * @param {HTMLElement[]} rows
 * @param {Child} hint
 * @param {Child} [action]
 */
function sharesCard(title, rows, hint, action) {
  return h("section", { className: "card", ariaLabel: title, key: title },
    h("div", "card-head", h("h2", "", title), action),
    rows.length > 0 && h("ol", "shares", ...rows),
    hint && h("p", "hint", hint));
}

/**
 * @param {string} title
 * @param {Share[]} shares
 * @param {(name: string) => string} label
 * @param {string} [ifAllUnknown]
 */
function breakdown(title, shares, label, ifAllUnknown) {
  const named = shares.filter((share) => share.name !== "other").slice(0, shownShares);
  const rest = sum(shares) - sum(named);
  const rows = [...named, ...(rest > 0 ? [{ name: "other", clicks: rest }] : [])].map(({ name, clicks }) => {
    const text = ["direct", "unknown", "other"].includes(name) ? capital(name) : label(name);
    const part = clicks / sum(shares);
    const percent = h("span", "muted", part.toLocaleString([], { style: "percent" }));
    return withVariable(h("li", "", h("bdi", { title: text }, text), h("strong", "", number(clicks)), percent), "--part", part);
  });
  return sharesCard(title, rows, shares.length === 0 ? noClicks : shares.every((share) => share.name === "unknown") && ifAllUnknown);
}
