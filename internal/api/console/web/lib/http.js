import { splitLines } from "./format.js";
import { fieldsIn, inScreenWords, quotesIn } from "./words.js";

/**
 * Tells of what any call may find out: "signed-out", "replaced" when another tab has signed in as someone else,
 * "unconfirmed", and "written" after each write, which may have happened even if it failed.
 */
export const news = new EventTarget();

/** A call that failed. Its reason is the API's error word, or "offline" if Skiff did not answer. */
export class Refusal extends Error {
  /**
   * @param {string} reason
   * @param {string} message
   * @param {{suggestions?: string[], columns?: string[]}} details
   */
  constructor(reason, message, { suggestions = [], columns = [] } = {}) {
    super(inScreenWords(message));
    this.reason = reason;
    this.fields = fieldsIn(message);
    this.quotes = quotesIn(message);
    this.suggestions = suggestions;
    this.columns = columns;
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

/** Whom this tab shows as signed in. The tabs share one cookie, so they also share a note of whose that is. */
let actingAs = "";

/** @param {Identity | null} me */
export function actAs(me) {
  actingAs = me?.id ?? "";
  localStorage.setItem("identity", actingAs);
  if (!me) return;
  actingIn = me.accounts.length > 0 ? me.account : "";
  for (const storage of [sessionStorage, localStorage]) storage.setItem("account", actingIn);
}

const isReplaced = () => (localStorage.getItem("identity") ?? actingAs) !== actingAs;

addEventListener("storage", () => isReplaced() && news.dispatchEvent(new Event("replaced")));

/** Keeps a tab from writing as someone whom it does not show. */
function checkIdentity() {
  if (!isReplaced()) return;
  news.dispatchEvent(new Event("replaced"));
  throw new Refusal("replaced", "someone else has signed in in another tab, so nothing was sent");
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

// Skiff answers within five seconds, unless a call changes many links.
const patienceMs = 20_000;

/**
 * Makes a call, and throws a Refusal unless it succeeds.
 * @template Answer
 * @param {string} method
 * @param {string} path relative to the console
 * @param {object} [body] a Blob is sent as it is, and anything else as JSON
 * @param {object} [options]
 * @param {Record<string, string>} [options.headers]
 * @param {boolean} [options.isLong] lets it take as long as its links need
 * @param {boolean} [options.isRead] says that it changes nothing
 * @param {boolean} [options.isFile] has it answer with a Blob
 * @param {string | undefined} [options.account]
 * @returns {Promise<Answer>}
 */
export async function call(method, path, body, { headers, isLong, isRead = method === "GET", isFile, account } = {}) {
  const isOfSession = !path.startsWith("api/");
  if (!isOfSession) checkIdentity();
  let response, answer;
  try {
    response = await fetch(inAccount(path, account), {
      method,
      headers: { "Skiff-Console": "1", ...headers },
      body: body instanceof Blob ? body : body ? JSON.stringify(body) : null,
      signal: isLong ? null : AbortSignal.timeout(patienceMs),
    });
    answer = response.status === 204 ? null : await (isFile && response.ok ? response.blob() : response.json());
  } catch {
    answer = undefined;
  }
  if (!isRead && !isOfSession) news.dispatchEvent(new Event("written"));
  if (response?.ok && answer !== undefined) {
    const nodes = response.headers.get("Skiff-Unconfirmed");
    if (nodes) news.dispatchEvent(new CustomEvent("unconfirmed", { detail: nodes }));
    return answer;
  }
  const refused = refusalOf(answer, response?.status ?? 0, isRead);
  if (refused.reason === "unauthenticated" && !isOfSession) news.dispatchEvent(new Event("signed-out"));
  throw refused;
}

/**
 * Also explains a call that got no answer, or one that is not Skiff's.
 * @param {Partial<Schemas["Error"]> | null | undefined} answer
 * @param {number} status
 * @param {boolean} isRead
 */
function refusalOf(answer, status, isRead) {
  if (answer?.error && answer.message) return new Refusal(answer.error, answer.message, answer);
  if (status >= 400 && status < 500) {
    return new Refusal("proxy", `a proxy in front of Skiff refused this with status ${status}; tell its operator`);
  }
  const doubt = isRead ? "" : ", so this may or may not have been saved";
  return new Refusal("offline", `Skiff did not answer${doubt}; check your connection and try again`);
}

/**
 * Sends a file, and hands on each line of the answer as it arrives. Only XMLHttpRequest can say how much has been sent.
 * @template Line
 * @param {string} path
 * @param {Blob} file
 * @param {{isRead: boolean, signal: AbortSignal, sent: (bytes: number) => void, received: (line: Line) => void}} listener
 * @returns {Promise<void>} settled when the answer ends, or breaks off
 */
export async function upload(path, file, { isRead, signal, sent, received }) {
  checkIdentity();
  const request = new XMLHttpRequest();
  let read = 0;
  function readLines() {
    if (request.status !== 200) return;
    const text = request.responseText;
    const end = text.lastIndexOf("\n") + 1;
    for (const line of splitLines(text.slice(read, end))) received(JSON.parse(line));
    read = end;
  }
  request.upload.onprogress = ({ loaded }) => sent(loaded);
  request.onprogress = request.onload = readLines;
  request.open("POST", inAccount(path));
  request.setRequestHeader("Skiff-Console", "1");
  signal.addEventListener("abort", () => request.abort());
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(file);
  });
  if (!isRead) news.dispatchEvent(new Event("written"));
  if (request.status === 200) return;
  const isJSON = request.getResponseHeader("Content-Type")?.startsWith("application/json");
  throw refusalOf(isJSON ? JSON.parse(request.responseText) : undefined, request.status, isRead);
}
