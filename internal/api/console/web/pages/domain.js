// One domain: its settings, its files, and how its pages look.
import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { editor, fieldsCard, labelled } from "../lib/editor.js";
import { secondsPerDay, splitWords } from "../lib/format.js";
import { checkField, exactInput, field, input, select } from "../lib/forms.js";
import { Refusal, address } from "../lib/http.js";
import { live } from "../lib/live.js";
import { backLink, backTo } from "../lib/place.js";
import { runsCluster } from "../lib/rights.js";
import { toast } from "../lib/toast.js";
import { button, heading, linkButton } from "../lib/widgets.js";
import { certificatesCard } from "./certificates.js";
import { filesCard } from "./domain-files.js";
import { domainBadges } from "./domains.js";

/** @type {[Domain["alias_characters"][number], string][]} */
const aliasCharacters = [["dots", "Aliases may have dots"], ["slashes", "Aliases may have slashes"], ["unicode", "Aliases may be in any script"]];

/** @param {View} view */
export function domainPage({ me, subject: name, signal }) {
  async function load() {
    const found = (await api.listDomains()).domains.find((domain) => domain.name === name);
    if (!found) throw new Refusal("not_found", `there is no domain "${name}"`);
    return found;
  }
  const writes = runsCluster(me);
  const head = live(load, signal, (domain) => [
    heading(h("span", "name", domain.name, ...domainBadges(domain)), `Its short links start with ${domain.base_url}/.`,
      linkButton("Statistics", address("#/", { account: "*", domain: name }), "chart"),
      writes && !domain.default && button("Remove", () => remove(domain), { icon: "trash", className: "risky" })),
  ]);
  return [
    backLink("Domains", "domains"),
    head.element,
    certificatesCard(name, signal),
    settingsOf(name, load, writes, signal),
    filesCard(name, load, writes, signal),
  ];
}

/**
 * @param {string} name
 * @param {() => Promise<Domain>} load
 * @param {boolean} writes
 * @param {AbortSignal} signal
 */
function settingsOf(name, load, writes, signal) {
  /** @param {string} field */
  const urlInput = (field) => exactInput({ name: field, inputMode: "url" });
  const [base, root, notFound, gone] = [urlInput("base_url"), urlInput("root_url"), urlInput("not_found_url"), urlInput("gone_url")];
  const accounts = exactInput({ name: "accounts" });
  const networks = exactInput({ name: "networks" });
  const words = exactInput({ name: "reserved_words" });
  const hosts = exactInput({ name: "hosts" });
  const schemes = exactInput({ name: "schemes" });
  const days = input({ name: "default_lifetime_seconds", type: "number", min: "0", max: "24855", step: "any" });
  const editable = select("editable", [["never", "Never"], ["allowed", "If their maker asks"], ["default", "By default"]]);
  const shortest = input({ name: "min_alias_length", type: "number", min: "1", max: "32" });
  const characters = aliasCharacters.map(([kind, label]) => ({ kind, label, control: input({ name: kind }) }));
  const brandName = input({ name: "brand_name", dir: "auto" });
  const brandColor = exactInput({ name: "brand_color", placeholder: "#0a7480" });
  const page = select("sample", [["password", "A password"], ["preview", "A preview"], ["expired", "An expired link"], ["not-found", "An unknown code"]]);
  const frame = h("iframe", { className: "sample", title: "How its pages look", tabIndex: -1 });
  let hasLogo = false;

  /** @param {Domain} domain */
  function show(domain) {
    base.value = domain.base_url;
    root.value = domain.root_url;
    notFound.value = domain.not_found_url;
    gone.value = domain.gone_url;
    accounts.value = domain.accounts.join(", ");
    networks.value = domain.networks.join(", ");
    words.value = domain.reserved_words.join(", ");
    hosts.value = domain.hosts.join(", ");
    schemes.value = domain.schemes.join(", ");
    days.value = String(domain.default_lifetime_seconds / secondsPerDay || "");
    editable.value = domain.editable;
    shortest.value = String(domain.min_alias_length);
    for (const { kind, control } of characters) control.checked = domain.alias_characters.includes(kind);
    brandName.value = domain.brand_name;
    brandColor.value = domain.brand_color;
    hasLogo = domain.files.includes("logo");
  }
  const read = () => ({
    base_url: base.value.trim(),
    root_url: root.value.trim(),
    not_found_url: notFound.value.trim(),
    gone_url: gone.value.trim(),
    accounts: splitWords(accounts.value),
    networks: splitWords(networks.value),
    reserved_words: splitWords(words.value),
    hosts: splitWords(hosts.value),
    schemes: splitWords(schemes.value),
    default_lifetime_seconds: Math.round(Number(days.value) * secondsPerDay),
    editable: editable.value,
    min_alias_length: Number(shortest.value),
    alias_characters: characters.filter(({ control }) => control.checked).map(({ kind }) => kind),
    brand_name: brandName.value.trim(),
    brand_color: brandColor.value.trim(),
  });
  const content = [
    fieldsCard("New links",
      labelled(base, "The host cannot change"),
      field("Accounts that may create", accounts, { hint: "With commas. Empty is everyone" }),
      field("Links are editable", editable, { hint: "A link that exists keeps its kind" }),
      labelled(days, "Empty is as the cluster has it"),
      field("Other schemes", schemes, { hint: "Such as tel, mailto" }),
      labelled(shortest, "In characters"),
      labelled(words, "They cannot be aliases here"),
      ...characters.map(({ label, control }) => checkField(label, control))),
    fieldsCard("Visitors",
      field("Other hosts", hosts, { hint: "They stay once it has links" }),
      field("Networks that may follow", networks, { hint: "Such as 10.0.0.0/8. Empty is anywhere" }),
      labelled(root, "Optional"),
      labelled(notFound, "Optional"),
      labelled(gone, "Expired, disabled or used up")),
    h("section", "card", h("h2", "", "Its pages"),
      h("div", "looks",
        h("div", "stack", labelled(brandName, "The logo is under Files"), labelled(brandColor), field("Show the page for", page)),
        frame)),
  ];
  const settings = editor({ load, signal, show, read, save: writes ? (patch) => api.updateDomain(name, patch) : undefined, content });

  let sampled = "";
  settings.form.addEventListener("change", () => {
    const sample = api.sampleAddress({ page: page.value, name: brandName.value, color: brandColor.value.trim(), logo_of: hasLogo ? name : "" });
    // Setting src would add a step that Back has to undo.
    if (sample !== sampled) frame.contentWindow?.location.replace((sampled = sample));
  });
  return settings.element;
}

/** @param {Domain} domain */
async function remove(domain) {
  const removed = await ask({
    title: `Remove ${domain.name}?`,
    content: [h("p", "", "This works only if it never had a link. Take its DNS away too, or its visitors get the default domain’s links.")],
    verb: "Remove",
    dangerous: true,
    submit: () => api.deleteDomain(domain.name),
  });
  if (removed === undefined) return;
  toast(`Removed ${domain.name}`);
  location.replace(backTo("domains"));
}
