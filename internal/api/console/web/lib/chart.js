import { h, withVariable } from "./dom.js";
import { count, number } from "./format.js";
import { svg } from "./icons.js";
import { paint } from "./paint.js";

/** @type {Record<BucketSize, Record<"tick" | "full", Intl.DateTimeFormatOptions>>} */
const timeFormats = {
  minute: { tick: { timeStyle: "short" }, full: { timeStyle: "short" } },
  hour: { tick: { timeStyle: "short" }, full: { weekday: "short", hour: "numeric", minute: "2-digit" } },
  day: { tick: { month: "short", day: "numeric" }, full: { weekday: "short", month: "short", day: "numeric" } },
};

const gridLines = 4;
const maxTicks = 5;
const compact = new Intl.NumberFormat([], { notation: "compact", maximumFractionDigits: 1 });

/**
 * Returns a round top for the scale, whose grid lines fall on whole numbers.
 * @param {number} highest
 */
function scaleTop(highest) {
  const least = Math.max(1, highest / gridLines);
  const magnitude = 10 ** Math.floor(Math.log10(least));
  const step = [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8].map((factor) => factor * magnitude).find((round) => round >= least && Number.isInteger(round));
  return (step ?? 10 * magnitude) * gridLines;
}

/**
 * Returns a function that draws clicks over time, with the period before as a line. To the keyboard
 * and to screen readers the chart is a slider, whose arrow keys read out one bar after another.
 * @returns {(stats: Stats, before: Stats | undefined) => HTMLElement}
 */
export function chartDrawer() {
  let chosen = Infinity;
  let bars = 0;

  /**
   * @param {Stats} stats
   * @param {Stats | undefined} before
   * @returns {Child[]}
   */
  function parts(stats, before) {
    const { series } = stats;
    const earlier = before?.series.slice(0, series.length) ?? [];
    const format = timeFormats[stats.bucket];
    const highest = Math.max(0, ...[...series, ...earlier].map((bucket) => bucket.clicks));
    const top = scaleTop(highest);
    chosen = bars === series.length ? Math.max(0, Math.min(chosen, bars - 1)) : series.length - 1;
    bars = series.length;

    /** @type {(event: Event, index: number) => void} */
    const choose = ({ currentTarget }, index) => {
      const chart = currentTarget instanceof Element && currentTarget.parentElement;
      if (!chart || index === chosen) return;
      chosen = index;
      paint(chart, ...parts(stats, before));
    };
    /** @param {PointerEvent} event */
    function point(event) {
      const { left, width } = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
      choose(event, Math.floor(((event.clientX - left) / width) * bars));
    }
    /** @param {KeyboardEvent} event */
    function onkeydown(event) {
      const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, Home: -bars, End: bars }[event.key];
      if (steps === undefined) return;
      event.preventDefault();
      choose(event, chosen + steps);
    }

    /** @type {(element: HTMLElement, index: number) => HTMLElement} */
    const above = (element, index) => withVariable(element, "--at", (index + 0.5) / bars);
    const clicks = count(series[chosen]?.clicks ?? 0, "click");
    const time = new Date(series[chosen]?.t ?? stats.from).toLocaleString([], format.full);
    const then = earlier[chosen] ? `, against ${number(earlier[chosen]?.clicks ?? 0)}` : "";
    const slider = { role: "slider", ariaLabel: "Clicks over time", ariaValueMin: "0", ariaValueMax: String(bars - 1) };
    const value = { ariaValueNow: String(chosen), ariaValueText: `${time}: ${clicks}${then}` };
    const plot = h("div", { className: "plot", tabIndex: 0, ...slider, ...value, onpointermove: point, onpointerdown: point, onkeydown },
      h("div", "bars", ...series.map((bucket, i) =>
        withVariable(h("div", i === chosen ? "bar chosen" : "bar"), "--part", bucket.clicks && Math.max(bucket.clicks / top, 0.01)))),
      earlier.some((bucket) => bucket.clicks > 0) && line(earlier.map((bucket) => bucket.clicks / top), bars),
      highest === 0 && h("p", "blank", "No clicks in this span."),
      above(h("div", "tip", h("strong", "", clicks + then), time), chosen));

    const marks = Array.from({ length: gridLines + 1 }, (_, i) => h("span", "", compact.format(top - (top * i) / gridLines)));
    const stride = Math.ceil(bars / maxTicks);
    const ticks = series.map((bucket, i) =>
      i % stride === Math.floor((stride - 1) / 2) && above(h("span", "", new Date(bucket.t).toLocaleString([], format.tick)), i));
    return [h("div", { className: "scale", ariaHidden: "true" }, ...marks), plot, h("div", { className: "ticks", ariaHidden: "true" }, ...ticks)];
  }
  return (stats, before) => h("div", "chart", ...parts(stats, before));
}

/**
 * @param {number[]} heights each from 0 to 1
 * @param {number} bars
 */
function line(heights, bars) {
  const points = heights.map((height, i) => `${i + 0.5} ${1 - height}`);
  const drawing = svg(`0 0 ${bars} 1`, "earlier", `M${points.join("L")}`);
  drawing.setAttribute("preserveAspectRatio", "none");
  return drawing;
}
