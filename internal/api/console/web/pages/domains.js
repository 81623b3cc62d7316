import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { exactInput, field } from "../lib/forms.js";
import { listCard, wholeList } from "../lib/lists.js";
import { runsCluster } from "../lib/rights.js";
import { badge, button, heading, table } from "../lib/widgets.js";

/** @param {string} name */
const domainAddress = (name) => `#/domains/${encodeURIComponent(name)}`;

/** @param {Domain} domain */
export const domainBadges = (domain) => [domain.default && badge("Default", "accent"), domain.editable !== "never" && badge("Editable links")];

/** @param {View} view */
export function domainsPage({ me, signal }) {
  /** @type {(items: string[], none: string) => Child} */
  const listed = (items, none) => items.join(", ") || h("span", "muted", none);
  /** @param {Domain} domain */
  const cells = (domain) => [
    h("span", "name", h("a", { className: "strong", href: domainAddress(domain.name) }, domain.base_url), ...domainBadges(domain)),
    listed(domain.accounts, "Every account"),
    listed(domain.networks, "Anyone"),
    domain.root_url || h("span", "muted", "Skiff’s own"),
  ];
  return [
    heading("Domains", "Each domain has codes of its own. Point its DNS at the cluster before you share its links.",
      runsCluster(me) && button("Add a domain", addDomain, { icon: "plus", className: "primary" })),
    listCard({
      things: "domains",
      load: wholeList(async () => (await api.listDomains()).domains, (domain) => [domain.base_url, ...domain.hosts, ...domain.accounts]),
      render: (/** @type {Domain[]} */ domains) => table(["Domain", "Who creates", "Who follows", "Home page"], domains, cells, ({ name }) => name),
      empty: () => undefined,
      signal,
    }),
  ];
}

async function addDomain() {
  const base = exactInput({ name: "base_url", inputMode: "url", required: true, placeholder: "https://go.example.com" });
  const domain = await ask({
    title: "Add a domain",
    content: [field("Address", base, { hint: "Once it has a link it stays for good, since that may be in print" })],
    verb: "Add",
    submit: () => api.createDomain({ base_url: base.value.trim() }),
    blame: () => base,
  });
  if (domain) location.hash = domainAddress(domain.name);
}
