import { sentence } from "./format.js";

/** Tells the shell what any call may find out: "signed-out", "unavailable", "offline" and "unconfirmed". */
export const news = new EventTarget();

/** A call that failed. Its reason is the API's error word, or "offline" if Skiff did not answer. */
export class Refusal extends Error {
  /**
   * @param {string} reason
   * @param {string} message
   * @param {string[]} suggestions
   */
  constructor(reason, message, suggestions = []) {
    super(sentence(message));
    this.reason = reason;
    this.suggestions = suggestions;
  }

  /** Whether the same call may work in a moment. */
  get passing() {
    return this.reason === "unavailable" || this.reason === "offline";
  }
}

/**
 * Returns a Refusal, and throws anything else on: that is a bug, and belongs in the browser's log.
 * @param {unknown} error
 */
export function refusal(error) {
  if (error instanceof Refusal) return error;
  throw error;
}

/**
 * Adds a query to a path, leaving out empty values.
 * @param {string} path
 * @param {Query} query
 */
export function address(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values].flat().filter(Boolean).map((value) => [name, value]));
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/** The account in which a person acts in this tab. A new tab starts with the one that was chosen last. */
let actingIn = sessionStorage.getItem("account") ?? localStorage.getItem("account") ?? "";

/** @param {string} account */
export function actIn(account) {
  actingIn = account;
  for (const storage of [sessionStorage, localStorage]) storage.setItem("account", account);
}

/**
 * Adds an account, by default this tab's, to an address of the console's API.
 * @param {string} path
 */
export function inAccount(path, account = actingIn) {
  if (!account) return path;
  const separator = path.includes("?") ? "&" : "?";
  return `${path}${separator}acting_in=${encodeURIComponent(account)}`;
}

// Skiff answers within five seconds, but an import may take much longer.
const patienceMs = 20_000;

/**
 * Makes a call, and throws a Refusal unless it succeeds.
 * @template Answer
 * @param {string} method
 * @param {string} path relative to the console
 * @param {object} [body] an ArrayBuffer is sent as it is, and anything else as JSON
 * @param {{headers?: Record<string, string>, isLong?: boolean, account?: string | undefined}} [options] a long call takes as long as its links need
 * @returns {Promise<Answer>}
 */
export async function call(method, path, body, { headers, isLong, account } = {}) {
  let response, answer;
  try {
    const signal = isLong ? null : AbortSignal.timeout(patienceMs);
    response = await fetch(inAccount(path, account), {
      method,
      headers: { "Skiff-Console": "1", ...headers },
      ...(body instanceof ArrayBuffer ? { body } : { body: body ? JSON.stringify(body) : null, signal }),
    });
    const isImage = response.headers.get("Content-Type")?.startsWith("image/");
    answer = response.status === 204 || isImage ? null : await response.json();
  } catch {
    answer = undefined;
  }
  if (response?.ok && answer !== undefined) {
    const nodes = response.headers.get("Skiff-Unconfirmed");
    if (nodes) news.dispatchEvent(new CustomEvent("unconfirmed", { detail: nodes }));
    return answer;
  }
  const refused = typeof answer?.message === "string" ? new Refusal(answer.error, answer.message, answer.suggestions) : silence(method, response);
  if (refused.passing) news.dispatchEvent(new Event(refused.reason));
  if (refused.reason === "unauthenticated" && path !== "session") news.dispatchEvent(new Event("signed-out"));
  throw refused;
}

/**
 * Explains a call that got no answer, or one that is not Skiff's.
 * @param {string} method
 * @param {Response | undefined} response
 */
function silence(method, response) {
  if (response && response.status >= 400 && response.status < 500) {
    return new Refusal("proxy", `a proxy in front of Skiff refused this with status ${response.status}; tell its operator`);
  }
  return new Refusal("offline", `Skiff did not answer${method === "GET" ? "" : ", so this may or may not have been saved"}; check your connection and try again`);
}

/**
 * Repeats work, with a pause after each run, until the signal is aborted. It rests while the tab is hidden.
 * @param {number} pauseMs
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} work
 */
export async function poll(pauseMs, signal, work) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
    if (signal.aborted) return;
    // What is on the page stays, and the shell's banner says why it is stale.
    if (!document.hidden) await work().catch(refusal);
  }
}
