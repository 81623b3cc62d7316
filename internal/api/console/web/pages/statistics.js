// The totals and the chart of a link, or of an account, a tag or a domain.
import * as api from "../lib/api.js";
import { chartDrawer } from "../lib/chart.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { refusal } from "../lib/http.js";
import { icon } from "../lib/icons.js";
import { live } from "../lib/live.js";
import { badge, tile } from "../lib/widgets.js";
import { breakdowns, sum, topCard } from "./breakdowns.js";
import { chosenSpan, month, spanBefore, spanControl, spanQuery, spanSince } from "./spans.js";

/** @import {Scope} from "./overview.js" */
/** @import {Span} from "./spans.js" */

const liveAgeMs = 2000;
/** The statistics of a tag or a domain are scans. */
const groupAgeMs = 30_000;

/**
 * Returns a link's report. It starts with the shortest span that holds the link's whole life.
 * @param {Link} link
 * @param {AbortSignal} signal
 */
export function linkReport(link, signal) {
  const first = chosenSpan(spanSince(link.created_at));
  const draw = chartDrawer();
  /** @param {Span} span */
  const loader = (span) => async () => {
    const query = spanQuery(span);
    const [stats, { clicks_24h }] = await Promise.all([api.getStats(link, query), api.getLink(link)]);
    return { query, stats, clicks_24h };
  };
  const report = live(loader(first), signal, ({ query, stats, clicks_24h }) => [
    h("dl", "tiles",
      tile("All clicks", number(stats.clicks)),
      tile("Last 24 hours", number(clicks_24h)),
      tile("In the chart", number(sum(stats.series))),
      tile("Bots, not counted", number(stats.bot_clicks))),
    h("section", "card",
      h("div", "card-head", h("h2", "", "Clicks", h("span", "live", "Live")), csvLink("these statistics", api.statsAddress(link, query))),
      draw(stats, undefined)),
    sum(stats.series) > 0 && h("div", "breakdowns", ...breakdowns(stats)),
  ], { maxAgeMs: liveAgeMs, className: "stack" });
  return [h("div", "scope", spanControl(first, () => report.follow(loader(chosenSpan(first))))), report.element];
}

/**
 * Returns the report on many links, against the period before.
 * @param {AbortSignal} signal
 * @param {() => Scope} scope
 * @param {Child[]} controls
 */
export function groupReport(signal, scope, controls) {
  const draw = chartDrawer();
  function loader() {
    const [asked, span] = [scope(), chosenSpan(month)];
    return async () => {
      const query = { ...asked, ...spanQuery(span) };
      const topQuery = { ...asked, from: query.from };
      // The period itself is worth showing even if one of the others takes too long.
      const [stats, before, top] = await Promise.all([
        api.getGroupStats(query),
        api.getGroupStats({ ...asked, ...spanBefore(span) }).catch((error) => void refusal(error)),
        api.topLinks({ ...topQuery, limit: "8" }).then(({ links }) => links, refusal),
      ]);
      return { span, query, topQuery, stats, before, top };
    };
  }
  const report = live(loader(), signal, ({ span, query, topQuery, stats, before, top }) => [
    h("section", "card",
      h("div", "card-head",
        h("dl", "figures",
          tile("Clicks", number(sum(stats.series)), before && trend(sum(stats.series), sum(before.series))),
          before && tile(`The ${span.label.toLowerCase()} before`, sum(before.series) > 0 && h("span", "key"), number(sum(before.series))),
          tile("All time", number(stats.clicks)),
          tile("Bots, not counted", number(stats.bot_clicks))),
        csvLink("these statistics", api.groupStatsAddress(query))),
      draw(stats, before)),
    sum(stats.series) > 0 && h("div", "breakdowns", topCard(top, api.topAddress({ ...topQuery, limit: "100" })), ...breakdowns(stats)),
  ], { maxAgeMs: groupAgeMs, className: "stack report" });
  const follow = () => report.follow(loader());
  return { follow, sections: [h("div", "scope", ...controls, spanControl(chosenSpan(month), follow)), report.element] };
}

/**
 * @param {number} now
 * @param {number} before
 */
function trend(now, before) {
  if (before === 0) return undefined;
  const change = (now / before - 1).toLocaleString([], { style: "percent", signDisplay: "exceptZero" });
  return badge(change, now >= before ? "good" : "danger");
}

/**
 * @param {string} what
 * @param {string} href
 */
export const csvLink = (what, href) =>
  h("a", { className: "button small", href, download: "", ariaLabel: `Download ${what} as CSV` }, icon("download"), "CSV");
