import * as api from "../lib/api.js";
import { barChart } from "../lib/chart.js";
import { fill, h, painter } from "../lib/dom.js";
import { capital, localInput, number, timeZone } from "../lib/format.js";
import { refusal } from "../lib/http.js";
import { tile } from "../lib/widgets.js";

/** @typedef {{label: string, bucket: BucketSize, buckets: number}} Span */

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
];

const shownShares = 8;

/**
 * Returns a link's totals, chart and breakdowns. It starts with the shortest span that holds the link's whole life.
 * @param {Link} link
 */
export function statistics(link) {
  const age = Date.now() - Date.parse(link.created_at);
  let span = spans.slice(0, -1).find(({ bucket, buckets }) => age < (buckets - 1) * bucketMs[bucket]) ?? month;
  const totals = { all: "", lastDay: "", inSpan: "–", bots: "–" };
  const tiles = h("dl", "tiles");
  const breakdowns = h("div", "breakdowns");
  const problem = h("div", { className: "error", role: "alert" });
  const chart = barChart();
  const paintTiles = painter(tiles, (/** @type {typeof totals} */ { all, lastDay, inSpan, bots }) => [
    tile("All clicks", all), tile("Last 24 hours", lastDay), tile("In the chart", inSpan), tile("Bots, not counted", bots),
  ]);
  const paintBreakdowns = painter(breakdowns, (/** @type {(Share[] | null)[]} */ [referrers, countries, devices, browsers]) => [
    breakdown("Referrers", referrers, (name) => name),
    breakdown("Countries", countries, countryName, "Skiff knows countries once its operator gives it a location database or a CDN’s header."),
    breakdown("Devices", devices, capital),
    breakdown("Browsers", browsers, capital),
  ]);

  async function refresh() {
    const asked = span;
    try {
      const stats = await api.getStats(link, { from: start(asked), bucket: asked.bucket, tz: timeZone });
      if (asked !== span) return;
      fill(problem);
      chart.show(stats.series, stats.bucket);
      paintTiles(Object.assign(totals, { inSpan: number(sum(stats.series)), bots: number(stats.bot_clicks) }));
      paintBreakdowns([stats.referrers, stats.countries, stats.devices, stats.browsers]);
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
  return {
    refresh,
    /** @param {Link} current */
    showTotals: (current) => paintTiles(Object.assign(totals, { all: number(current.clicks_total), lastDay: number(current.clicks_24h) })),
    sections: [
      tiles,
      h("section", "card",
        h("div", "card-head", h("h2", "", "Clicks", h("span", "live", "Live")), h("div", { className: "segments", role: "radiogroup", ariaLabel: "Time span" }, ...choices)),
        problem,
        chart.element),
      breakdowns,
    ],
  };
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
const sum = (parts) => parts.reduce((total, part) => total + part.clicks, 0);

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
  return h("section", { className: "card", ariaLabel: title }, h("h2", "", title), rows.length > 0 && h("ol", "shares", ...rows), hint && h("p", "hint", hint));
}
