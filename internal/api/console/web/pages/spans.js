// The stretches of time that a chart can show.
import { h } from "../lib/dom.js";
import { timeZone } from "../lib/format.js";
import { choose, chosen } from "../lib/place.js";

/** @typedef {{name: string, label: string, bucket: BucketSize, buckets: number}} Span */

const bucketMs = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };
/** @type {Span} */
export const month = { name: "30d", label: "30 days", bucket: "day", buckets: 30 };
/** @type {Span[]} */
const spans = [
  { name: "hour", label: "Hour", bucket: "minute", buckets: 60 },
  { name: "day", label: "Day", bucket: "hour", buckets: 24 },
  { name: "week", label: "Week", bucket: "day", buckets: 7 },
  month,
  { name: "90d", label: "90 days", bucket: "day", buckets: 90 },
  { name: "year", label: "Year", bucket: "day", buckets: 365 },
];

/**
 * Returns the shortest span, up to a month, that holds all the time since something began.
 * @param {string} time
 */
export function spanSince(time) {
  const age = Date.now() - Date.parse(time);
  return spans.slice(0, -2).find(({ bucket, buckets }) => age < (buckets - 1) * bucketMs[bucket]) ?? month;
}

/**
 * Returns the span that the address names.
 * @param {Span} otherwise
 */
export const chosenSpan = (otherwise) => spans.find(({ name }) => name === chosen("span")) ?? otherwise;

/**
 * @param {Span} first
 * @param {() => void} changed
 */
export function spanControl(first, changed) {
  const choices = spans.map((span) => {
    const onchange = () => {
      choose({ span: span.name });
      changed();
    };
    return h("label", "", h("input", { type: "radio", name: "span", className: "unseen", checked: span === first, onchange }), span.label);
  });
  return h("div", { className: "segments", role: "radiogroup", ariaLabel: "Time span" }, ...choices);
}

/**
 * Returns the parameters for a span whose last bucket is the current one.
 * @param {Span} span
 */
export const spanQuery = (span) => ({ from: start(span.bucket, span.buckets), bucket: span.bucket, tz: timeZone });

/**
 * Returns those for as long a span just before it.
 * @param {Span} span
 */
export const spanBefore = (span) => ({ ...spanQuery(span), from: start(span.bucket, 2 * span.buckets), to: spanQuery(span).from });

/**
 * @param {BucketSize} bucket
 * @param {number} buckets
 */
function start(bucket, buckets) {
  const from = new Date();
  if (bucket === "day") {
    from.setDate(from.getDate() - (buckets - 1));
    from.setHours(0, 0, 0, 0);
    return from.toISOString();
  }
  const intoBucket = (from.getTime() - from.getTimezoneOffset() * bucketMs.minute) % bucketMs[bucket];
  return new Date(from.getTime() - intoBucket - (buckets - 1) * bucketMs[bucket]).toISOString();
}
