// Shortens a column of links at once.
import * as api from "../lib/api.js";
import { copy } from "../lib/copy.js";
import { ask, dialog } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { saveCSV } from "../lib/download.js";
import { count, number, splitLines, splitTags } from "../lib/format.js";
import { field, input } from "../lib/forms.js";
import { Refusal } from "../lib/http.js";
import { idempotencyKeys } from "../lib/idempotency.js";
import { button, notice, table } from "../lib/widgets.js";
import { inScreenWords } from "../lib/words.js";
import { domainSelect } from "./choices.js";
import { shortName } from "./link-parts.js";
import { tagsField } from "./tag-picker.js";

const maxLinks = 1000;

/**
 * @param {Identity} me
 * @param {string} pasted
 */
export async function shortenMany(me, pasted) {
  const open = new AbortController();
  const urls = h("textarea", { name: "links", rows: 8, required: true, spellcheck: false, wrap: "off", value: pasted });
  const tags = input({ name: "tags" });
  const domain = domainSelect(open.signal, { creator: me });
  const keyFor = idempotencyKeys();

  async function submit() {
    const lines = splitLines(urls.value);
    if (lines.length > maxLinks) throw new Refusal("too_large", `these are ${number(lines.length)} links; import more than ${number(maxLinks)} as a file`);
    const drafts = lines.map((long_url) => ({ long_url, tags: splitTags(tags.value), domain: domain.value }));
    const { results } = await api.createLinks(drafts, keyFor.draft(drafts));
    return results.map((result, i) => ({ ...result, url: lines[i] ?? "" }));
  }
  const results = await ask({
    title: "Shorten many links",
    content: [field("Long links, one a line", urls), h("div", "fields", tagsField("Tags", tags), field("Domain", domain))],
    verb: "Shorten",
    submit,
    blame: () => urls,
  });
  open.abort();
  if (!results) return;

  const failed = results.filter((result) => !result.link);
  // A failure keeps its line, so that the column fits beside the one that it came from.
  const column = results.map((result) => result.link?.short_url ?? "").join("\n");
  const rows = results.map(({ url, link, message }) => [url, link?.short_url ?? "", message ? inScreenWords(message) : ""]);
  await dialog(`Made ${count(results.length - failed.length, "link")}`, (close) => [
    failed.length > 0 && notice("warning", `${count(failed.length, "line")} could not be shortened.`),
    table(["Long link", "Short link"], [...failed, ...results.filter((result) => result.link)], ({ url, link, message }) => [
      h("span", "destination", url),
      link ? shortName(link) : h("span", "error", inScreenWords(message ?? "")),
    ]),
    h("div", "actions",
      button("CSV", () => saveCSV("short-links.csv", [["long_url", "short_url", "problem"], ...rows]), { icon: "download" }),
      button("Copy all", async (control) => (control.textContent = (await copy(column)) ? "Copied" : "Not copied"), { className: "primary" }),
      button("Done", close)),
  ]);
}
