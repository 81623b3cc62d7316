import * as api from "../lib/api.js";
import { barChart } from "../lib/chart.js";
import { fill, h, painter } from "../lib/dom.js";
import { capital, date, localInput, number, timeZone } from "../lib/format.js";
import { refusal } from "../lib/http.js";
import { icon } from "../lib/icons.js";
import { tile } from "../lib/widgets.js";

/** @typedef {{label: string, bucket: BucketSize, buckets: number}} Span */
/** @typedef {Pick<Stats, "referrers" | "countries" | "devices" | "os" | "browsers"> & {rules: Stats["rules"], visitors: Stats["visitors"]}} Breakdowns */

const bucketMs = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };

/** @type {Span} */
const month = { label: "30 days", bucket: "day", buckets: 30 };
/** @type {Span[]} */
const spans = [
  { label: "Hour", bucket: "minute", buckets: 60 },
  { label: "Day", bucket: "hour", buckets: 24 },
  { label: "Week", bucket: "day", buckets: 7 },
  month,
  { label: "90 days", bucket: "day", buckets: 90 },
  { label: "Year", bucket: "day", buckets: 365 },
];

const shownShares = 8;
const systemNames = new Map([["ios", "iOS"], ["macos", "macOS"]]);

/**
 * Returns a link's totals, chart and breakdowns. It starts with the shortest span that holds the link's whole life.
 * @param {Link} link
 */
export function statistics(link) {
  const age = Date.now() - Date.parse(link.created_at);
  const totals = { all: "", lastDay: "", inSpan: "–", bots: "–" };
  const tiles = h("dl", "tiles");
  const paintTiles = painter(tiles, (/** @type {typeof totals} */ { all, lastDay, inSpan, bots }) => [
    tile("All clicks", all), tile("Last 24 hours", lastDay), tile("In the chart", inSpan), tile("Bots, not counted", bots),
  ]);
  const { refresh, sections } = clickReport({
    first: spans.slice(0, -2).find(({ bucket, buckets }) => age < (buckets - 1) * bucketMs[bucket]) ?? month,
    load: (query) => api.getStats(link, query),
    csvAddress: (query) => api.statsAddress(link, query),
    show: (stats) => paintTiles(Object.assign(totals, { inSpan: number(sum(stats.series)), bots: number(stats.bot_clicks) })),
    isLive: true,
  });
  return {
    refresh,
    /** @param {Link} current */
    showTotals: (current) => paintTiles(Object.assign(totals, { all: number(current.clicks_total), lastDay: number(current.clicks_24h) })),
    sections: [tiles, ...sections],
  };
}

/**
 * Returns a chart with a choice of spans, and the breakdowns beneath it.
 * @param {object} report
 * @param {Span} [report.first]
 * @param {(span: Query) => Promise<Stats>} report.load
 * @param {(span: Query) => string} report.csvAddress
 * @param {(stats: Stats, span: Query) => void} report.show hears of each answer
 * @param {boolean} [report.isLive] says that the caller keeps refreshing it
 */
export function clickReport({ first = month, load, csvAddress, show, isLive = false }) {
  let span = first;
  const breakdowns = h("div", "breakdowns");
  const problem = h("div", { className: "error", role: "alert" });
  const download = csvLink("these statistics");
  const chart = barChart();
  const paintBreakdowns = painter(breakdowns, (/** @type {Breakdowns} */ { referrers, countries, devices, os, browsers, rules, visitors }) => [
    breakdown("Referrers", referrers, (name) => name),
    breakdown("Countries", countries, countryName, "Skiff knows countries once its operator gives it a location database or a CDN’s header."),
    breakdown("Devices", devices, capital),
    breakdown("Systems", os, (name) => systemNames.get(name) ?? capital(name)),
    breakdown("Browsers", browsers, capital),
    rules && breakdown("Clicks by rule", rules, (name) => (name === "default" ? "No rule" : `Rule ${name}`)),
    visitors && visitorsCard(visitors),
  ]);

  async function refresh() {
    const asked = span;
    const query = { from: start(asked), bucket: asked.bucket, tz: timeZone };
    download.href = csvAddress(query);
    try {
      const stats = await load(query);
      if (asked !== span) return;
      fill(problem);
      chart.show(stats.series, stats.bucket);
      const { referrers, countries, devices, os, browsers, rules, visitors } = stats;
      paintBreakdowns({ referrers, countries, devices, os, browsers, rules, visitors });
      show(stats, query);
    } catch (error) {
      const { message } = refusal(error);
      if (problem.textContent !== message) fill(problem, message);
    }
  }
  refresh();

  const choices = spans.map((choice) => {
    const onchange = () => {
      span = choice;
      refresh();
    };
    return h("label", "", h("input", { type: "radio", name: "span", className: "unseen", checked: choice === span, onchange }), choice.label);
  });
  const head = h("div", "card-head",
    h("h2", "", "Clicks", isLive && h("span", "live", "Live")),
    h("div", "actions", h("div", { className: "segments", role: "radiogroup", ariaLabel: "Time span" }, ...choices), download));
  return { refresh, sections: [h("section", "card", head, problem, chart.element), breakdowns] };
}

/**
 * Returns a link to a download, whose address the caller sets.
 * @param {string} what
 */
export const csvLink = (what) =>
  h("a", { className: "button small", download: "", ariaLabel: `Download ${what} as CSV` }, icon("download"), "CSV");

/** @param {NonNullable<Stats["visitors"]>} days */
function visitorsCard(days) {
  const latest = days.slice(-shownShares).reverse();
  const most = Math.max(...latest.map((day) => day.visitors));
  const rows = latest.map((day) => {
    const row = h("li", "", h("bdi", "", date(`${day.date}T12:00`)), h("strong", "", number(day.visitors)));
    row.style.setProperty("--part", String(day.visitors / most));
    return row;
  });
  const hint = `Estimates for days in UTC.${days.length > latest.length ? " The CSV has every day." : ""}`;
  return sharesCard("Visitors", rows, hint);
}

/**
 * @param {string} title
 * @param {HTMLElement[]} rows
 * @param {Child} hint
 */
function sharesCard(title, rows, hint) {
  return h("section", { className: "card", ariaLabel: title },
    h("h2", "", title),
    rows.length > 0 && h("ol", "shares", ...rows),
    hint && h("p", "hint", hint));
}

/**
 * Returns where a span starts, so that its last bucket is the current one.
 * @param {Span} span
 */
function start({ bucket, buckets }) {
  const from = new Date();
  if (bucket === "day") {
    from.setDate(from.getDate() - (buckets - 1));
    return localInput(from).slice(0, "2031-03-01".length);
  }
  const intoBucket = (from.getTime() - from.getTimezoneOffset() * bucketMs.minute) % bucketMs[bucket];
  return new Date(from.getTime() - intoBucket - (buckets - 1) * bucketMs[bucket]).toISOString();
}

/** @param {{clicks: number}[]} parts */
export const sum = (parts) => parts.reduce((total, part) => total + part.clicks, 0);

const regions = new Intl.DisplayNames("en", { type: "region" });

/** @param {string} code */
const countryName = (code) => (/^[A-Z]{2}$/.test(code) && regions.of(code)) || code;

/**
 * @param {string} title
 * @param {Share[] | null | undefined} shares
 * @param {(name: string) => string} label
 * @param {string} [ifAllUnknown]
 */
function breakdown(title, shares, label, ifAllUnknown) {
  const all = shares ?? [];
  const named = all.filter((share) => share.name !== "other").slice(0, shownShares);
  const rest = sum(all) - sum(named);
  const rows = [...named, ...(rest > 0 ? [{ name: "other", clicks: rest }] : [])].map(({ name, clicks }) => {
    const text = ["direct", "unknown", "other"].includes(name) ? capital(name) : label(name);
    const part = clicks / sum(all);
    const row = h("li", "", h("bdi", { title: text }, text), h("strong", "", number(clicks)), h("span", "muted", part.toLocaleString([], { style: "percent" })));
    row.style.setProperty("--part", String(part));
    return row;
  });
  const hint = all.length === 0 ? "No clicks in this span." : all.every((share) => share.name === "unknown") && ifAllUnknown;
  return sharesCard(title, rows, hint);
}
