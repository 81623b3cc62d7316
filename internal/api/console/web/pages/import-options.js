// What the user of an import can say of its file.
import { h } from "../lib/dom.js";
import { capital, splitTags } from "../lib/format.js";
import { checkField, exactInput, field, input, plainChoice, select } from "../lib/forms.js";
import { runsCluster } from "../lib/rights.js";
import { table } from "../lib/widgets.js";
import { labels } from "../lib/words.js";
import { domainSelect } from "./choices.js";
import { tagsField } from "./tag-picker.js";

/**
 * @param {Identity} me
 * @param {AbortSignal} signal
 */
export function importOptions(me, signal) {
  const tags = input({ name: "tag" });
  const account = exactInput({ name: "account", placeholder: me.account });
  const domain = domainSelect(signal, { none: "The cluster’s default" });
  const dates = select("date_order", [["", "Work it out"], ["dmy", "Day first (31/12)"], ["mdy", "Month first (12/31)"]]);
  const zone = select("tz", [["", "UTC"], ...Intl.supportedValuesOf("timeZone").map(plainChoice)]);
  const format = select("format", [
    ["", "Work it out"], ["csv", "CSV"], ["tsv", "Tab-separated"], ["list", "A list of links"], ["json", "JSON"], ["xlsx", "Excel"],
    ["redirects", "_redirects"], ["nginx", "An nginx map"],
  ]);
  const sheet = input({ name: "sheet" });
  const renames = exactInput({ name: "map_domain", placeholder: "old.example=new.example" });
  const anyCase = input({ name: "any_case" });
  const editable = input({ name: "editable" });
  const forwardPath = input({ name: "forward_path" });
  const update = input({ name: "update" });
  return {
    element: h("details", "", h("summary", "", "Options"),
      h("div", "fields",
        tagsField("Tag every link", tags, "", "Makes them easy to find afterwards"),
        runsCluster(me) && field("Account", account, { hint: "Who will own the links" }),
        field("Domain", domain),
        field("Rename domains", renames, { hint: "OLD=NEW, with commas between pairs" }),
        field("Dates", dates),
        field("Time zone", zone, { hint: "Of the times that name none" }),
        field("Format", format),
        field("Sheet", sheet, { hint: "Of a workbook that has several" }),
        checkField("Let the codes match in any letter case", anyCase),
        checkField("Make the new links editable", editable, "Only where the domain allows it"),
        checkField("Pass the rest of the path on", forwardPath, "As go-links do"),
        checkField("Update editable links that exist", update, "They get their row’s destination and rules"))),
    read: () => ({
      tag: splitTags(tags.value),
      account: account.value.trim(),
      domain: domain.value,
      date_order: dates.value,
      tz: zone.value,
      format: format.value,
      sheet: sheet.value,
      map_domain: renames.value.split(",").map((pair) => pair.replaceAll(" ", "")),
      any_case: String(anyCase.checked),
      editable: String(editable.checked),
      forward_path: String(forwardPath.checked),
      update: String(update.checked),
    }),
  };
}

/** What a column can become. */
const mappable = [
  "long_url", "code", "short_url", "domain", "title", "tags", "created_at", "starts_at", "expires_at", "clicks_total", "max_clicks",
  "disabled", "password", "redirect_status", "forward_query", "rules",
];

/**
 * Returns a way to show which column became what, and to change that.
 * @param {() => void} changed
 */
export function columnMapper(changed) {
  /** @type {Map<string, string>} the column that the user gave each field, or "" for none */
  const named = new Map();

  /** @param {Schemas["ImportColumn"]} column */
  function choice({ name, field: found }) {
    const current = [...named].find(([, column]) => column === name)?.[0] ?? found;
    /** @type {[string, string][]} */
    const fields = [...new Set([...mappable, current || "code"])].map((field) => [field, labels[field] ?? capital(field.replaceAll("_", " "))]);
    /** @param {Event} event */
    function onchange(event) {
      const { value } = /** @type {HTMLSelectElement} */ (event.currentTarget);
      if (current) named.set(current, "");
      if (value) named.set(value, name);
      changed();
    }
    const options = [["", "Not imported"], ...fields].map(([value = "", label]) => h("option", { value, selected: value === current }, label));
    return h("select", { ariaLabel: `What ${name} becomes`, onchange }, ...options);
  }

  return {
    read: () => [...named].map(([field, column]) => `${field}=${column}`),
    reset: () => named.clear(),
    /** @param {Schemas["ImportColumn"][]} columns */
    card: (columns) => columns.length > 0 && h("section", { className: "card flush columns", key: "columns" },
      h("div", "card-head", h("h2", "", "Columns")),
      table(["Column", "Example", "Becomes"], columns,
        (column) => [h("bdi", "strong", column.name), column.example && h("bdi", "destination", column.example), choice(column)],
        ({ name }) => name)),
  };
}
