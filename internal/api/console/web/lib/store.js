// All that the console shows of the server comes from here. An answer is kept only while something shows it. It is loaded again
// when it has aged, after every write whatever became of that, when an outage ends and when the tab comes back into view.
import { news, refusal } from "./http.js";

/**
 * @template Data
 * @typedef {object} Snapshot
 * @property {Data | undefined} data the latest answer, unless a later one said that there is none to be had
 * @property {Refusal | undefined} error why the latest try failed
 * @property {number} time when the data arrived
 * @property {boolean} isStale says that the data should have been replaced by now
 */

const usualAgeMs = 10_000;
const liveAgeMs = 3000;
const longestAgeMs = 30_000;
const retryMs = 1000;
/** Skiff answers within five seconds. */
const overdueMs = 6000;
const tickMs = 250;

/** @template Data */
class Source {
  /** @type {Snapshot<Data>} */
  snapshot = { data: undefined, error: undefined, time: 0, isStale: false };
  /** @type {Set<() => void>} */
  listeners = new Set();
  #load;
  #maxAgeMs;
  #began = 0;
  #ended = 0;
  #isWanted = false;
  /** @type {Promise<void> | undefined} */
  #loading;

  /**
   * @param {() => Promise<Data>} load
   * @param {number} maxAgeMs
   */
  constructor(load, maxAgeMs) {
    this.#load = load;
    this.#maxAgeMs = maxAgeMs;
    this.first = this.reload();
  }

  /** Loads never overlap, so that an older answer cannot replace a newer one. */
  reload() {
    this.#isWanted = true;
    return (this.#loading ??= this.#loadWhileWanted());
  }

  async #loadWhileWanted() {
    do {
      this.#isWanted = false;
      this.#began = Date.now();
      try {
        this.snapshot = { data: await this.#load(), error: undefined, time: Date.now(), isStale: false };
      } catch (cause) {
        const error = refusal(cause);
        const data = error.passing ? this.snapshot.data : undefined;
        this.snapshot = { ...this.snapshot, data, error, isStale: data !== undefined };
      }
      this.#tell();
    } while (this.#isWanted && this.listeners.size > 0);
    this.#ended = Date.now();
    this.#loading = undefined;
  }

  #tell() {
    for (const listener of this.listeners) queueMicrotask(listener);
  }

  /** What is slow to load, such as a search of all links, is repeated less often, unless its page is a live one. */
  #restMs() {
    if (this.#maxAgeMs <= liveAgeMs) return this.#maxAgeMs;
    return Math.max(this.#maxAgeMs, Math.min(20 * (this.#ended - this.#began), longestAgeMs));
  }

  tick() {
    const { data, error, isStale } = this.snapshot;
    if (!this.#loading) {
      const pauseMs = error?.passing ? Math.max(retryMs, this.#maxAgeMs / 10) : this.#restMs();
      if (Date.now() - this.#ended >= pauseMs) this.reload();
    } else if (data !== undefined && !isStale && Date.now() - this.#began > overdueMs) {
      this.snapshot = { ...this.snapshot, isStale: true };
      this.#tell();
    }
  }
}

/** @type {Map<() => Promise<unknown>, Source<unknown>>} */
const sources = new Map();

/**
 * Tells a listener of each answer until the signal is aborted. Those who give the same function share its calls.
 * Every signal ends with the sign-in, so nobody sees what was loaded for another.
 * @template Data
 * @param {() => Promise<Data>} load
 * @param {AbortSignal} signal
 * @param {(snapshot: Snapshot<Data>) => void} listener
 * @returns {() => Promise<void>} loads it again now
 */
export function watch(load, signal, listener, maxAgeMs = usualAgeMs) {
  if (signal.aborted) return async () => {};
  const source = /** @type {Source<Data>} */ (sources.get(load) ?? new Source(load, maxAgeMs));
  sources.set(load, source);
  const tell = () => signal.aborted || listener(source.snapshot);
  source.listeners.add(tell);
  signal.addEventListener("abort", () => {
    source.listeners.delete(tell);
    if (source.listeners.size === 0) sources.delete(load);
  });
  if (source.snapshot.data !== undefined || source.snapshot.error) queueMicrotask(tell);
  return () => source.reload();
}

/** Resolves when all that is watched has had an answer, and has been shown. */
export async function allLoaded() {
  await Promise.all([...sources.values()].map((source) => source.first));
}

export function reloadAll() {
  for (const source of sources.values()) source.reload();
}

news.addEventListener("written", reloadAll);
document.addEventListener("visibilitychange", () => document.hidden || reloadAll());
setInterval(() => document.hidden || sources.forEach((source) => source.tick()), tickMs);
