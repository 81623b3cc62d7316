import { fill, h } from "./dom.js";
import { count } from "./format.js";

/** @type {Record<BucketSize, Record<"tick" | "full", Intl.DateTimeFormatOptions>>} */
const timeFormats = {
  minute: { tick: { timeStyle: "short" }, full: { timeStyle: "short" } },
  hour: { tick: { timeStyle: "short" }, full: { weekday: "short", hour: "numeric", minute: "2-digit" } },
  day: { tick: { month: "short", day: "numeric" }, full: { weekday: "short", month: "short", day: "numeric" } },
};

const gridLines = 4;
const maxTicks = 5;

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
 * Returns a chart of clicks over time. To the keyboard and to screen readers it is a
 * slider, whose arrow keys read out one bar after another.
 */
export function barChart() {
  const scale = h("div", { className: "scale", ariaHidden: "true" });
  const ticks = h("div", { className: "ticks", ariaHidden: "true" });
  const bars = h("div", "bars");
  const tip = h("div", "tip");
  const blank = h("p", { className: "blank", hidden: true }, "No clicks in this span.");
  const plot = h("div", { className: "plot", tabIndex: 0, role: "slider", ariaLabel: "Clicks over time", ariaValueMin: "0" }, bars, blank, tip);
  /** @type {Bucket[]} */
  let series = [];
  let format = timeFormats.day;
  let chosen = Infinity;

  /** @param {number} index */
  const centre = (index) => String((index + 0.5) / series.length);

  /** @param {number} index */
  function choose(index) {
    chosen = Math.max(0, Math.min(index, series.length - 1));
    const bucket = series[chosen];
    if (!bucket) return;
    const [clicks, time] = [count(bucket.clicks, "click"), new Date(bucket.t).toLocaleString([], format.full)];
    [...bars.children].forEach((bar, i) => bar.classList.toggle("chosen", i === chosen));
    fill(tip, h("strong", "", clicks), time);
    tip.style.setProperty("--at", centre(chosen));
    Object.assign(plot, { ariaValueMax: String(series.length - 1), ariaValueNow: String(chosen), ariaValueText: `${time}: ${clicks}` });
  }
  plot.onpointermove = plot.onpointerdown = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    choose(Math.floor(((clientX - left) / width) * series.length));
  };
  plot.onkeydown = (event) => {
    const target = { ArrowLeft: chosen - 1, ArrowDown: chosen - 1, ArrowRight: chosen + 1, ArrowUp: chosen + 1, Home: 0, End: Infinity }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    choose(target);
  };

  /**
   * @param {Bucket[]} buckets
   * @param {BucketSize} size
   */
  function show(buckets, size) {
    // The bars stay while their number does, so that they grow instead of flickering.
    if (buckets.length !== series.length) {
      fill(bars, ...buckets.map(() => h("div")));
      chosen = Infinity;
    }
    series = buckets;
    format = timeFormats[size];
    const highest = Math.max(0, ...series.map((bucket) => bucket.clicks));
    const top = scaleTop(highest);
    blank.hidden = highest > 0;
    bars.querySelectorAll("div").forEach((bar, i) => {
      const clicks = series[i]?.clicks ?? 0;
      bar.style.setProperty("--part", String(clicks && Math.max(clicks / top, 0.01)));
    });
    fill(scale, ...Array.from({ length: gridLines + 1 }, (_, i) => h("span", "", (top - (top * i) / gridLines).toLocaleString([], { notation: "compact", maximumFractionDigits: 1 }))));
    const stride = Math.ceil(series.length / maxTicks);
    fill(ticks, ...series.map((bucket, i) => {
      if (i % stride !== Math.floor((stride - 1) / 2)) return null;
      const tick = h("span", "", new Date(bucket.t).toLocaleString([], format.tick));
      tick.style.setProperty("--at", centre(i));
      return tick;
    }));
    choose(chosen);
  }
  return { element: h("div", "chart", scale, plot, ticks), show };
}
