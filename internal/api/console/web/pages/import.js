// Imports a file. One form serves the whole sign-in, so that an import goes on while its user looks at other pages.
import * as api from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { input } from "../lib/forms.js";
import { Refusal, address, refusal } from "../lib/http.js";
import { icon } from "../lib/icons.js";
import { paint } from "../lib/paint.js";
import { toast } from "../lib/toast.js";
import { button, heading, linkButton, notice, progressBar } from "../lib/widgets.js";
import { inScreenWords } from "../lib/words.js";
import { columnMapper, importOptions } from "./import-options.js";
import { reportCard, samplesCard } from "./import-report.js";

/** The API's limit, known here so that a larger file is refused before it is sent. */
const maxFileBytes = 256 * 1024 * 1024;

/** @type {WeakMap<AbortSignal, Child[]>} */
const pages = new WeakMap();

/** @param {View} view */
export function importPage({ me, session }) {
  const page = pages.get(session) ?? buildPage(me, session);
  pages.set(session, page);
  return page;
}

/**
 * @param {Identity} me
 * @param {AbortSignal} session
 */
function buildPage(me, session) {
  const picker = input({ name: "file", type: "file", className: "unseen" });
  const fileName = h("strong", "", "Choose a file, or drop it here");
  const limits = "CSV, Excel or JSON, up to 256 MiB. Nothing is imported until you have seen what would happen.";
  const drop = h("label", "drop", picker, icon("upload"), fileName, h("span", "hint", limits));
  const options = importOptions(me, session);
  const columns = columnMapper(() => run(true));
  const controls = h("fieldset", "card", drop, options.element);
  const status = h("div", { className: "stack", role: "status" });
  const outcome = h("div", { className: "stack", ariaLive: "polite" });
  /** @type {File | undefined} */
  let file;
  let running = new AbortController();

  /**
   * A dry run gives way to the next run, and leaves the last report in place, so that no button moves from under the pointer.
   * A real one locks the form.
   * @param {boolean} isDry
   */
  async function run(isDry) {
    if (!file || controls.disabled) return;
    running.abort();
    running = new AbortController();
    const { signal } = running;
    const query = { ...options.read(), column: columns.read(), dry_run: String(isDry) };
    controls.disabled = !isDry;
    outcome.ariaBusy = "true";
    if (!isDry) {
      options.element.open = false;
      paint(outcome);
    }
    const result = await sendImport(file, query, AbortSignal.any([session, signal]), (done, all, text) =>
      paint(status, h("div", "card running", progressBar(done, all, text), !isDry && button("Stop", () => running.abort(), { className: "small" }))));
    if (signal !== running.signal || session.aborted) return;
    controls.disabled = false;
    outcome.ariaBusy = null;
    paint(status);
    if (result instanceof Refusal) return showRefusal(result, isDry);

    const { report } = result;
    const written = count(report.created + report.updated, "link");
    const next = isDry
      ? report.created + report.updated > 0 && button(`Import ${written}`, () => run(false), { className: "primary", key: "import" })
      : linkButton("See the links", address("#/links", { account: query.account, tag: query.tag[0] ?? "" }), undefined, "primary");
    paint(outcome, reportCard(result, next), isDry && columns.card(report.columns ?? []), isDry && samplesCard(report.samples ?? []));
    if (isDry) return;
    // The options of the next import must not rehearse this file over its report.
    file = undefined;
    fill(fileName, "Choose another file, or drop it here");
    if (outcome.isConnected) outcome.querySelector("a")?.focus();
    else toast(`Imported ${written}. The report is under Import.`, "neutral");
  }

  /**
   * @param {Refusal} refused
   * @param {boolean} wasDry
   */
  function showRefusal(refused, wasDry) {
    // The file may need one of the options, such as the order of its dates.
    options.element.open ||= refused.reason === "invalid_request" && refused.columns.length === 0;
    const mayPass = refused.passing || refused.reason === "rate_limited";
    const again = mayPass && h("div", "actions", button(wasDry ? "Try again" : "Go on", () => run(wasDry), { className: "small" }));
    const unmapped = refused.columns.map((name) => ({ name, field: "", example: "" }));
    paint(outcome, notice("danger", refused.message, again), columns.card(unmapped));
    outcome.firstElementChild?.scrollIntoView({ block: "nearest" });
    if (!wasDry && !outcome.isConnected) toast(refused.message, "danger");
  }

  /** @param {File | undefined} given */
  function take(given) {
    if (!given || controls.disabled) return;
    running.abort();
    running = new AbortController();
    file = given.size > maxFileBytes ? undefined : given;
    fill(fileName, given.name);
    columns.reset();
    paint(status);
    paint(outcome, !file && notice("danger", "This file is larger than 256 MiB. Split it, or give it to the command skiff import."));
    // Otherwise choosing the same file after mending it would do nothing.
    picker.value = "";
    run(true);
  }
  picker.onchange = () => take(picker.files?.[0]);
  drop.ondragover = drop.ondragleave = (event) => {
    event.preventDefault();
    drop.classList.toggle("over", event.type === "dragover");
  };
  drop.ondrop = (event) => {
    event.preventDefault();
    drop.classList.remove("over");
    take(event.dataTransfer?.files[0]);
  };
  options.element.onchange = () => run(true);
  addEventListener("beforeunload", (event) => controls.disabled && event.preventDefault(), { signal: session });
  return [
    heading("Import", "Bring a spreadsheet, or the export of another shortener. Codes stay as they are, so printed links keep working."),
    controls,
    outcome,
    status,
  ];
}

/**
 * @param {File} file
 * @param {Query} query
 * @param {AbortSignal} signal
 * @param {(done: number, all: number, text: string) => void} tell
 * @returns {Promise<import("./import-report.js").Imported | Refusal>}
 */
async function sendImport(file, query, signal, tell) {
  const isRead = query.dry_run === "true";
  /** @type {ImportProblem[]} */
  const problems = [];
  /** @type {Schemas["ImportLine"]} */
  let last = {};
  let done = 0;

  /** @param {Schemas["ImportLine"]} line */
  function received(line) {
    last = line;
    if (line.problem) problems.push(line.problem);
    if (!line.progress) return;
    const { rows, waiting } = line.progress;
    done = line.progress.done;
    const text = rows > 0 ? `${isRead ? "Checked" : "Imported"} ${number(done)} of ${count(rows, "row")}.` : "Reading the file…";
    const [limit] = waiting?.split(";") ?? [];
    tell(done, rows, limit ? `${text} ${inScreenWords(limit)} It goes on by itself as the limit allows.` : text);
  }
  const sent = (/** @type {number} */ bytes) => tell(bytes, file.size, "Sending the file…");
  sent(0);
  const refused = await api.importFile(file, query, { isRead, signal, sent, received }).then(() => undefined, refusal);

  if (last.report) return { report: last.report, problems, doubles: isRead ? await linkedAlready(last.report, query) : [] };
  const sofar = isRead || done === 0 ? "" : ` At least ${count(done, "row is", "rows are")} imported. Going on makes no link twice.`;
  if (last.error) return new Refusal(last.error.error, `${last.error.message}.${sofar}`, last.error);
  if (signal.aborted) return new Refusal("offline", `the import was stopped.${sofar || " Going on makes no link twice."}`);
  if (refused && refused.reason !== "offline") return refused;
  return new Refusal("offline", `the connection broke, or the file has changed since it was chosen.${sofar}`);
}

/**
 * Returns the links that lead where the first rows without a code do. A file that is imported again with other tags would double them.
 * @param {ImportReport} report
 * @param {Query} query
 */
async function linkedAlready({ samples = [], created, existing }, { account = "" }) {
  if (created === 0 || existing > 0) return [];
  const searches = samples.filter(({ code }) => !code).map(({ long_url = "" }) => api.listLinks({ account, long_url, limit: "1" }));
  const pages = await Promise.all(searches.map((search) => search.catch((error) => void refusal(error))));
  return pages.flatMap((page) => page?.links ?? []);
}
