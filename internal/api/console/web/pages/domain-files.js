import * as api from "../lib/api.js";
import { dialog } from "../lib/dialog.js";
import { h, painter } from "../lib/dom.js";
import { exactInput, field, form, input, submitButton } from "../lib/forms.js";
import { Refusal } from "../lib/http.js";
import { button } from "../lib/widgets.js";

/** The API's limit, known here so that a larger file is refused before it is sent. */
const maxFileBytes = 128 * 1024;

const usualNames = ["logo", "favicon.ico", "robots.txt", ".well-known/apple-app-site-association", ".well-known/assetlinks.json"];

/**
 * Opens a dialog with the files that a domain serves.
 * @param {Domain} domain
 */
export function manageFiles(domain) {
  const list = h("div", { className: "files", ariaLive: "polite" });
  const name = exactInput({ name: "served_as", required: true });
  const suggestions = h("datalist", { id: "usual-files" }, ...usualNames.map((value) => h("option", { value })));
  name.setAttribute("list", suggestions.id);
  const picker = input({ name: "file", type: "file", required: true });
  picker.onchange = () => (name.value ||= usualNames.find((usual) => usual.endsWith(picker.files?.[0]?.name ?? "?")) ?? "");

  /** @type {(files: string[]) => void} */
  const paint = painter(list, (files) => {
    /** @param {string} file */
    async function remove(file) {
      await api.deleteDomainFile(domain.name, file);
      paint(files.filter((other) => other !== file));
    }
    /** @param {string} file */
    const row = (file) => h("div", "",
      h("a", { href: api.domainFileAddress(domain.name, file), download: file.replace(".well-known/", "") }, file),
      button("Remove", () => remove(file), { className: "small risky", about: file }));
    return files.length > 0 ? files.map(row) : [h("p", "", "It has no files yet.")];
  });
  paint(domain.files);

  async function upload() {
    const file = picker.files?.[0];
    if (!file || file.size > maxFileBytes) throw new Refusal("too_large", "the file is larger than 128 KiB");
    paint((await api.putDomainFile(domain.name, name.value.trim(), await file.arrayBuffer())).files);
    name.value = picker.value = "";
  }
  const fields = h("div", "fields",
    field("File", picker, { hint: "Up to 128 KiB" }),
    field("Served as", name, { hint: "logo, favicon.ico, robots.txt or .well-known/…" }));
  return dialog(`Files of ${domain.name}`, (close) => [
    list,
    suggestions,
    form(upload, () => undefined, fields, h("div", "actions", button("Close", close), submitButton("Upload"))),
  ]);
}
