import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h, painter } from "../lib/dom.js";
import { changes, checkField, exactInput, field, input, select } from "../lib/forms.js";
import { runsCluster } from "../lib/rights.js";
import { toast } from "../lib/toast.js";
import { badge, button, heading, table } from "../lib/widgets.js";
import { manageFiles } from "./domain-files.js";

const secondsPerDay = 24 * 60 * 60;

/** @type {[Domain["alias_characters"][number], string][]} */
const aliasCharacters = [["dots", "Aliases may have dots"], ["slashes", "Aliases may have slashes"], ["unicode", "Aliases may be in any script"]];

/** @param {View} view */
export async function domainsPage({ me }) {
  const list = h("section", "card flush");
  /** @type {(items: string[], none: string) => Child} */
  const listed = (items, none) => items.join(", ") || h("span", "muted", none);
  const paint = painter(list, (/** @type {Domain[]} */ domains) => [
    table(["Domain", "Who creates", "Who follows", "Home page", "Unknown codes", ""], domains.map((domain) => [
      h("span", "name", h("span", "strong", domain.base_url), domain.default && badge("Default", "accent"),
        domain.editable !== "never" && badge("Editable links")),
      listed(domain.accounts, "Every account"),
      listed(domain.networks, "Anyone"),
      domain.root_url || h("span", "muted", "Skiff’s own"),
      domain.not_found_url || h("span", "muted", "“Link not found”"),
      runsCluster(me) && h("div", "actions",
        button("Edit", () => change(domain), { className: "small", about: domain.name }),
        button("Files", () => manageFiles(domain).then(refresh), { className: "small", about: `of ${domain.name}` }),
        !domain.default && button("Remove", async () => (await remove(domain)) && refresh(), { className: "small risky", about: domain.name })),
    ])).element,
  ]);
  /** @type {() => Promise<void>} */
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
      runsCluster(me) && button("Add a domain", () => change(), { icon: "plus", className: "primary" })),
    list,
  ];
}

/** @param {Domain} [domain] absent for a new one */
function askForDomain(domain) {
  /** @type {(name: string, items?: string[]) => HTMLInputElement} */
  const listInput = (name, items = []) => exactInput({ name, value: items.join(", ") });
  /** @param {HTMLInputElement} control */
  const items = (control) => control.value.split(/[\s,;]+/).filter(Boolean);

  const base = exactInput({ name: "base_url", inputMode: "url", required: true, placeholder: "https://go.example.com", value: domain?.base_url ?? "" });
  const root = exactInput({ name: "root_url", inputMode: "url", value: domain?.root_url ?? "" });
  const notFound = exactInput({ name: "not_found_url", inputMode: "url", value: domain?.not_found_url ?? "" });
  const accounts = listInput("accounts", domain?.accounts);
  const networks = listInput("networks", domain?.networks);
  const words = listInput("reserved_words", domain?.reserved_words);
  const lifetimeDays = (domain?.default_lifetime_seconds ?? 0) / secondsPerDay;
  const days = input({ name: "lifetime", type: "number", min: "0", max: "24855", step: "any", value: String(lifetimeDays || "") });
  const gone = exactInput({ name: "gone_url", inputMode: "url", value: domain?.gone_url ?? "" });
  const hosts = listInput("hosts", domain?.hosts);
  const schemes = listInput("schemes", domain?.schemes);
  const editable = select("editable", [["never", "Never"], ["allowed", "If their maker asks"], ["default", "By default"]], domain?.editable ?? "never");
  const shortest = input({ name: "min_alias_length", type: "number", min: "1", max: "32", value: String(domain?.min_alias_length ?? 4) });
  const characters = aliasCharacters.map(([name, label]) => {
    const control = input({ name, checked: domain?.alias_characters.includes(name) ?? false });
    return { name, control, element: checkField(label, control) };
  });
  const brandName = input({ name: "brand_name", dir: "auto", value: domain?.brand_name ?? "" });
  const brandColor = exactInput({ name: "brand_color", placeholder: "#0a7480", value: domain?.brand_color ?? "" });
  const read = () => ({
    base_url: base.value.trim(),
    root_url: root.value.trim(),
    not_found_url: notFound.value.trim(),
    accounts: items(accounts),
    networks: items(networks),
    reserved_words: items(words),
    default_lifetime_seconds: Math.round(Number(days.value) * secondsPerDay),
    gone_url: gone.value.trim(),
    hosts: items(hosts),
    schemes: items(schemes),
    editable: editable.value,
    min_alias_length: Number(shortest.value),
    alias_characters: characters.filter(({ control }) => control.checked).map(({ name }) => name),
    brand_name: brandName.value.trim(),
    brand_color: brandColor.value.trim(),
  });
  const before = read();
  const others = [root, notFound, accounts, networks, words, days, gone, hosts, schemes, brandName, brandColor];
  return ask({
    title: domain ? `Edit ${domain.name}` : "Add a domain",
    content: [
      field("Address", base, { hint: domain ? "The host cannot change" : "Once it has a link it stays for good, since that may be in print" }),
      h("h3", "", "New links"),
      h("div", "fields",
        field("Accounts that may create", accounts, { hint: "With commas. Empty is everyone" }),
        field("Links are editable", editable, { hint: "A link that exists keeps its kind" }),
        field("Days until new links expire", days, { hint: "Empty is as the cluster has it" }),
        field("Other schemes", schemes, { hint: "Such as tel, mailto" }),
        field("Shortest alias", shortest, { hint: "In characters" }),
        field("Reserved words", words, { hint: "They cannot be aliases here" }),
        ...characters.map(({ element }) => element)),
      h("h3", "", "Visitors"),
      h("div", "fields",
        field("Other hosts", hosts, { hint: "They stay once it has links" }),
        field("Networks that may follow", networks, { hint: "Such as 10.0.0.0/8. Empty is anywhere" }),
        field("Home page leads to", root, { hint: "Optional" }),
        field("Unknown codes lead to", notFound, { hint: "Optional" }),
        field("Stopped links lead to", gone, { hint: "Expired, disabled or used up" }),
        field("Name on its pages", brandName, { hint: "The logo is under Files" }),
        field("Colour of its pages", brandColor)),
    ],
    verb: domain ? "Save" : "Add",
    submit: () => {
      const after = read();
      // What is left empty is not sent, so that a domain can be added before an upgrade is finalized.
      const changed = changes(before, after);
      return domain ? api.updateDomain(domain.name, changed) : api.createDomain({ ...changed, base_url: after.base_url });
    },
    blame: () => (others.some((control) => control.value) ? undefined : base),
  });
}

/** @param {Domain} domain */
const remove = (domain) =>
  ask({
    title: `Remove ${domain.name}?`,
    content: [h("p", "", "This works only if it never had a link. Take its DNS away too, or its visitors get the default domain’s links.")],
    verb: "Remove",
    dangerous: true,
    submit: () => api.deleteDomain(domain.name).then(() => (toast(`Removed ${domain.name}`), true)),
  });
