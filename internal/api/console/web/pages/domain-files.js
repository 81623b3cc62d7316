import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { exactInput, field, input } from "../lib/forms.js";
import { Refusal } from "../lib/http.js";
import { live } from "../lib/live.js";
import { toast } from "../lib/toast.js";
import { button } from "../lib/widgets.js";

/** The API's limit, known here so that a larger file is refused before it is sent. */
const maxFileBytes = 128 * 1024;

const usualNames = ["logo", "favicon.ico", "robots.txt", ".well-known/apple-app-site-association", ".well-known/assetlinks.json"];

/**
 * Returns a card with the files that a domain serves.
 * @param {string} domain
 * @param {() => Promise<Domain>} load
 * @param {boolean} writes
 * @param {AbortSignal} signal
 */
export function filesCard(domain, load, writes, signal) {
  /** @param {string} file */
  async function remove(file) {
    const content = await api.getDomainFile(domain, file);
    await api.deleteDomainFile(domain, file);
    toast(`Removed ${file}`, "good", () => api.putDomainFile(domain, file, content));
  }
  /** @param {string} file */
  const row = (file) => h("li", { key: file },
    h("a", { href: api.domainFileAddress(domain, file), download: file.replace(".well-known/", "") }, file),
    writes && button("Remove", () => remove(file), { className: "small risky", about: file }));
  const list = live(load, signal, ({ files }) => [
    files.length > 0 ? h("ul", "entries", ...files.map(row)) : h("p", "hint aside", "It can serve a logo, an icon, robots.txt and files for app links."),
  ], { missing: () => h("span") });
  return h("section", "card flush",
    h("div", "card-head", h("h2", "", "Files"), writes && button("Add a file", () => addFile(domain), { icon: "upload" })),
    list.element);
}

/** @param {string} domain */
function addFile(domain) {
  const name = exactInput({ name: "served_as", required: true });
  const suggestions = h("datalist", { id: "usual-files" }, ...usualNames.map((value) => h("option", { value })));
  name.setAttribute("list", suggestions.id);
  const picker = input({ name: "content", type: "file", required: true });
  picker.onchange = () => (name.value ||= usualNames.find((usual) => usual.endsWith(picker.files?.[0]?.name ?? "?")) ?? "");
  return ask({
    title: `Add a file to ${domain}`,
    content: [
      field("File", picker, { hint: "Up to 128 KiB" }),
      field("Served as", name, { hint: "logo, favicon.ico, robots.txt or .well-known/…" }),
      suggestions,
    ],
    verb: "Upload",
    async submit() {
      const file = picker.files?.[0];
      if (!file || file.size > maxFileBytes) throw new Refusal("too_large", "the file is larger than 128 KiB");
      return api.putDomainFile(domain, name.value.trim(), file);
    },
    blame: (refused) => (refused.reason === "too_large" ? picker : name),
  });
}
