// What an import did, or would do.
import { h } from "../lib/dom.js";
import { saveCSV } from "../lib/download.js";
import { count, dateTime, number, withoutScheme } from "../lib/format.js";
import { badge, button, notice, table, tile } from "../lib/widgets.js";
import { inScreenWords } from "../lib/words.js";

/**
 * @typedef {object} Imported
 * @property {ImportReport} report
 * @property {ImportProblem[]} problems all of them, of which the report has only the first
 * @property {Link[]} doubles links that lead where new ones would
 */

const shownProblems = 200;

/**
 * @param {Imported} imported
 * @param {Child} next
 */
export function reportCard({ report, problems, doubles }, next) {
  const written = report.created + report.updated;
  const outlook = written > 0 ? "Ready to import" : "Nothing new to import";
  const failuresFirst = problems.toSorted((a, b) => Number(Boolean(b.error)) - Number(Boolean(a.error)));
  const rows = failuresFirst.map(({ line, code, error, message }) => [String(line), code, error ? "Left out" : "Note", inScreenWords(message)]);
  const download = () => saveCSV("import-report.csv", [["line", "code", "outcome", "problem"], ...rows]);
  const [double] = doubles;
  return h("section", { className: "card stack outcome", key: "report" },
    h("div", "card-head",
      h("div", "",
        h("h2", "", report.dry_run ? outlook : `Imported ${count(written, "link")}`),
        h("p", "hint", `${count(report.rows, "row")}, read as ${report.format}.`, report.dry_run && " This was a dry run: nothing has changed.")),
      h("div", "actions", rows.length > 0 && button("Download the report", download, { icon: "download" }), next)),
    h("dl", "tiles",
      tile(report.dry_run ? "New" : "Created", number(report.created)),
      report.disabled > 0 && tile("Of those, disabled", number(report.disabled)),
      report.updated > 0 && tile(report.dry_run ? "To update" : "Updated", number(report.updated)),
      tile("Already here", number(report.existing)),
      tile("Left out", number(report.failed))),
    double && notice("warning", h("strong", "", "These links may be made twice. "),
      `${withoutScheme(double.short_url)} already leads to ${double.long_url}. `,
      "A row without a code is only recognised if it was imported before with the same title, tags and dates."),
    ...report.warnings.map((warning) => notice("warning", inScreenWords(warning))),
    rows.length > 0 && table(["Line", "Code", "Outcome", "Why"], rows.slice(0, shownProblems), ([line, code, outcome = "", why]) =>
      [line, code && h("code", "", code), badge(outcome, outcome === "Note" ? "neutral" : "danger"), why]),
    rows.length > shownProblems && h("p", "hint", `These are the first ${number(shownProblems)} of ${number(rows.length)}. The report has them all.`));
}

/** @type {Record<string, (record: Schemas["Record"]) => Child>} */
const sampled = {
  "Code": ({ code }) => (code ? h("code", "", code) : h("span", "muted", "A new one")),
  "Long link": ({ long_url }) => long_url && h("span", "destination", long_url),
  "Title": ({ title }) => title && h("bdi", "", title),
  "Tags": ({ tags }) => tags?.join(", "),
  "Created": ({ created_at }) => created_at && dateTime(created_at),
  "Expires": ({ expires_at }) => expires_at && dateTime(expires_at),
};

/** @param {Schemas["Record"][]} samples */
export function samplesCard(samples) {
  const filled = Object.entries(sampled).filter(([, cell]) => samples.some(cell));
  return samples.length > 0 && h("section", { className: "card flush samples", key: "samples" },
    h("div", "card-head", h("h2", "", "The first links, as they were read")),
    table(filled.map(([label]) => label), samples, (record) => filled.map(([, cell]) => cell(record))));
}
