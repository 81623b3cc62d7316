import * as api from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, number, sentence } from "../lib/format.js";
import { checkField, exactInput, field, input, select } from "../lib/forms.js";
import { address, refusal } from "../lib/http.js";
import { icon } from "../lib/icons.js";
import { runsCluster } from "../lib/rights.js";
import { button, heading, loading, notice, table, tile } from "../lib/widgets.js";
import { domainSelect } from "./link-options.js";

/** The API's limit, known here so that a larger file is refused before it is sent. */
const maxFileBytes = 4 * 1024 * 1024;
const shownProblems = 200;

/** @param {View} view */
export function importPage({ me }) {
  const picker = input({ name: "file", type: "file", className: "unseen" });
  const chosen = h("strong", "", "Choose a file, or drop it here");
  const drop = h("label", "drop", picker, icon("upload"), chosen, h("span", "hint", "CSV or JSON, up to 4 MiB. Nothing is imported until you have seen what would happen."));
  const options = importOptions(me);
  const outcome = h("div", { className: "stack", ariaLive: "polite" });
  /** @type {ArrayBuffer | undefined} */
  let content;
  let latest = 0;

  /**
   * Only the latest run is shown. The button imports exactly what its dry run saw.
   * @param {ArrayBuffer} file
   * @param {Query} query
   * @param {boolean} dryRun
   */
  async function run(file, query, dryRun) {
    const turn = ++latest;
    fill(outcome, Object.assign(loading(), { textContent: dryRun ? "Checking the file…" : "Importing…" }));
    let shown;
    try {
      const report = await api.importFile(file, { ...query, dry_run: String(dryRun) });
      const next = dryRun
        ? written(report) > 0 && button(`Import ${count(written(report), "link")}`, () => run(file, query, false), { className: "primary" })
        : h("a", { className: "button primary", href: address("#/links", { account: query.account ?? "", tag: query.tag ?? "" }) }, "See the links");
      shown = reportCard(report, next);
    } catch (error) {
      const refused = refusal(error);
      const again = button("Try again", () => run(file, query, dryRun), { className: "small" });
      // The file may need one of the options, such as the order of its dates.
      options.element.open ||= refused.reason === "invalid_request";
      shown = notice("danger", refused.message, refused.passing && h("div", "actions", again, !dryRun && "Running an import again makes no link twice."));
    }
    if (turn !== latest) return;
    fill(outcome, shown);
    if (!dryRun) outcome.querySelector("a")?.focus();
  }

  /** @param {File | undefined} file */
  async function take(file) {
    if (!file) return;
    const turn = ++latest;
    chosen.textContent = file.name;
    const tooLarge = file.size > maxFileBytes;
    const read = tooLarge ? undefined : await file.arrayBuffer().catch(() => undefined);
    if (turn !== latest) return;
    // Otherwise choosing the same file after mending it would do nothing.
    picker.value = "";
    content = read;
    if (content) run(content, options.read(), true);
    else fill(outcome, notice("danger", tooLarge ? "This file is larger than 4 MiB. Split it, or give it to the command skiff import." : "This file could not be read. Choose it again."));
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
  options.element.onchange = () => content && run(content, options.read(), true);

  return [
    heading("Import", "Bring a spreadsheet, or the export of another shortener. Codes stay as they are, so printed links keep working."),
    h("section", "card", drop, options.element),
    outcome,
  ];
}

/** @param {Identity} me */
function importOptions(me) {
  const tag = input({ name: "tag", autocapitalize: "none" });
  const account = exactInput({ name: "account", placeholder: me.account });
  const domain = domainSelect({ none: "The cluster’s default" });
  const dates = select("date_order", [["", "Work it out"], ["dmy", "Day first (31/12)"], ["mdy", "Month first (12/31)"]]);
  const renames = exactInput({ name: "map_domain", placeholder: "old.example=new.example" });
  const [editable, forwardPath, update] = [input({ name: "editable" }), input({ name: "forward_path" }), input({ name: "update" })];
  return {
    element: h("details", "", h("summary", "", "Options"),
      h("div", "fields",
        field("Tag every link", tag, { hint: "Makes them easy to find afterwards" }),
        runsCluster(me) && field("Account", account, { hint: "Who will own the links" }),
        field("Domain", domain),
        field("Dates", dates),
        field("Rename domains", renames, { hint: "OLD=NEW, with commas between pairs" }),
        checkField("Make the new links editable", editable, "Only where the domain allows it"),
        checkField("Pass the rest of the path on", forwardPath, "As go-links do"),
        checkField("Update editable links that exist", update, "They get their row’s destination and rules"))),
    read: () => ({
      tag: tag.value.trim(),
      account: account.value.trim(),
      domain: domain.value,
      date_order: dates.value,
      map_domain: renames.value.split(",").map((pair) => pair.replaceAll(" ", "")),
      editable: String(editable.checked),
      forward_path: String(forwardPath.checked),
      update: String(update.checked),
    }),
  };
}

/** @param {ImportReport} report */
const written = (report) => report.created + report.updated;

/**
 * @param {ImportReport} report
 * @param {Child} next
 */
function reportCard(report, next) {
  const problems = report.problems ?? [];
  const rows = problems.slice(0, shownProblems).map(({ line, code, message }) => [String(line), code && h("code", "", code), sentence(message)]);
  const outlook = written(report) > 0 ? "Ready to import" : "Nothing new to import";
  const title = report.dry_run ? outlook : `Imported ${count(written(report), "link")}`;
  return h("section", "card stack report",
    h("div", "card-head",
      h("div", "", h("h2", "", title), h("p", "hint", `${count(report.rows, "row")}, read as ${report.format}.`, report.dry_run && " This was a dry run: nothing has changed.")),
      next),
    h("dl", "tiles",
      tile(report.dry_run ? "New" : "Created", number(report.created)),
      report.disabled > 0 && tile("Of those, disabled", number(report.disabled)),
      report.updated > 0 && tile(report.dry_run ? "To update" : "Updated", number(report.updated)),
      tile("Already here", number(report.existing)),
      tile("Left out", number(report.failed))),
    ...(report.warnings ?? []).map((warning) => notice("warning", sentence(warning))),
    rows.length > 0 && table(["Line", "Code", "Problem"], rows).element,
    rows.length < problems.length && h("p", "hint", `These are the first ${number(rows.length)}. The command skiff import lists them all.`));
}
