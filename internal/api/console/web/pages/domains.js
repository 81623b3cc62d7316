import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h, painter } from "../lib/dom.js";
import { changes, exactInput, field } from "../lib/forms.js";
import { toast } from "../lib/toast.js";
import { badge, button, heading, table } from "../lib/widgets.js";

/** @param {View} view */
export async function domainsPage({ me }) {
  const list = h("section", "card flush");
  const paint = painter(list, (/** @type {Domain[]} */ domains) => [
    table(["Domain", "Home page", "Unknown codes", ""], domains.map((domain) => [
      h("span", "name", h("span", "strong", domain.base_url), domain.default && badge("Default", "accent")),
      domain.root_url || h("span", "muted", "Skiff’s own"),
      domain.not_found_url || h("span", "muted", "“Link not found”"),
      !me.read_only && button("Edit", () => change(domain), { className: "small", about: domain.name }),
    ])).element,
  ]);
  const refresh = async () => paint((await api.listDomains()).domains);
  /** @param {Domain} [domain] */
  async function change(domain) {
    const saved = await askForDomain(domain);
    if (!saved) return;
    toast(`Saved ${saved.name}`);
    await refresh();
  }
  await refresh();
  return [
    heading("Domains", "Each domain has codes of its own. Point its DNS at the cluster before you share its links.",
      !me.read_only && button("Add a domain", () => change(), { icon: "plus", className: "primary" })),
    list,
  ];
}

/** @param {Domain} [domain] absent for a new one */
function askForDomain(domain) {
  const base = exactInput({ name: "base_url", inputMode: "url", required: true, placeholder: "https://go.example.com", value: domain?.base_url ?? "" });
  const root = exactInput({ name: "root_url", inputMode: "url", value: domain?.root_url ?? "" });
  const notFound = exactInput({ name: "not_found_url", inputMode: "url", value: domain?.not_found_url ?? "" });
  const read = () => ({ base_url: base.value.trim(), root_url: root.value.trim(), not_found_url: notFound.value.trim() });
  const before = read();
  return ask({
    title: domain ? `Edit ${domain.name}` : "Add a domain",
    content: [
      field("Address", base, { hint: domain ? "The host cannot change" : "A domain can never be removed, since its links may be in print" }),
      field("Home page leads to", root, { hint: "Optional" }),
      field("Unknown codes lead to", notFound, { hint: "Optional" }),
    ],
    verb: domain ? "Save" : "Add",
    submit: () => (domain ? api.updateDomain(domain.name, changes(before, read())) : api.createDomain(read())),
    blame: () => (root.value || notFound.value ? undefined : base),
  });
}
