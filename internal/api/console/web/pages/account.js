import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { labelled } from "../lib/editor.js";
import { date } from "../lib/format.js";
import { changes, checkField, field, input } from "../lib/forms.js";
import { address, refusal } from "../lib/http.js";
import { live } from "../lib/live.js";
import { backLink } from "../lib/place.js";
import { managesTeam, runsCluster } from "../lib/rights.js";
import { watch } from "../lib/store.js";
import { toast } from "../lib/toast.js";
import { button, heading, linkButton, loading, notice, tile } from "../lib/widgets.js";
import { accountBadges, adminField, aliasUse, createRate } from "./accounts.js";
import { domainSelect } from "./choices.js";
import { groupsCard } from "./groups.js";
import { keysCard, keysOf } from "./keys.js";
import { membersCard } from "./members.js";
import { moveLinks } from "./move.js";

/** @param {View} view */
export function accountPage({ me, subject: name, signal }) {
  const writes = managesTeam(me, name);
  const load = () => api.getAccount(name);
  /** @param {Account} account */
  const adminActions = (account) => [
    button("Edit", () => edit(account), { icon: "edit" }),
    button("Move links", () => moveLinks(name), { icon: "leave" }),
    account.suspended
      ? button("Resume", () => api.updateAccount(name, { suspended: false }), { icon: "play" })
      : button("Suspend", () => suspend(name), { icon: "ban", className: "risky" }),
  ];
  const head = live(load, signal, (account) => [
    heading(h("span", "name", account.name, ...accountBadges(account)), account.default_domain && `New links go on ${account.default_domain}.`,
      ...(runsCluster(me) ? adminActions(account) : [])),
    me.admin && h("div", "actions",
      linkButton("Statistics", address("#/", { account: name }), "chart", "small"),
      linkButton("Links", address("#/links", { account: name }), "link", "small"),
      linkButton("Tags", address("#/tags", { account: name }), "tag", "small"),
      linkButton("Webhooks", address("#/webhooks", { account: name }), "send", "small")),
    account.suspended && notice("danger", "This account is suspended. Its people and keys are refused, and none of its links work."),
    h("dl", "tiles", tile("Aliases", aliasUse(account)), tile("Links a minute", createRate(account)), tile("Created", date(account.created_at))),
  ], { className: "stack" });

  const body = h("div", "stack", loading());
  const asking = new AbortController();
  watch(() => Promise.all([api.provider(), load()]), AbortSignal.any([signal, asking.signal]), ({ data }) => {
    if (!data) return fill(body);
    asking.abort();
    const hasProvider = data[0].name !== "";
    fill(body,
      membersCard({ account: name, writes, hasProvider, signal }),
      hasProvider && groupsCard(name, runsCluster(me), signal),
      keysCard(keysOf(name, me), writes, signal),
      writes && live(load, signal, (account) => [visitorsSwitch(account)], { className: "card" }).element);
  });
  return [me.admin && backLink("Accounts", "accounts"), head.element, body];
}

/** @param {Account} account */
function visitorsSwitch({ name, count_visitors: counts }) {
  const onchange = () =>
    api.updateAccount(name, { count_visitors: !counts }).then(
      () => toast(counts ? "Visitors are no longer counted" : "Visitors are counted from now on"),
      (error) => toast(refusal(error).message, "danger"));
  const hint = "An estimate for each day, from a hash of address and browser whose key changes daily. No address is stored.";
  return checkField("Count visitors", input({ name: "count_visitors", checked: counts, onchange }), hint);
}

/** @param {Account} account */
async function edit(account) {
  const open = new AbortController();
  /** @type {(name: string, value: number | null) => HTMLInputElement} */
  const limit = (name, value) => input({ name, type: "number", min: "0", max: "2147483647", placeholder: "No limit", value: String(value ?? "") });
  const rate = limit("creates_per_minute", account.creates_per_minute);
  const aliases = limit("max_aliases", account.max_aliases);
  const admin = input({ name: "admin", checked: account.admin });
  const domain = domainSelect(open.signal, { none: "The cluster’s default", value: account.default_domain });
  const read = () => ({
    admin: admin.checked,
    creates_per_minute: rate.value ? Number(rate.value) : null,
    max_aliases: aliases.value ? Number(aliases.value) : null,
    default_domain: domain.value,
  });
  const before = read();
  await ask({
    title: `Edit ${account.name}`,
    content: [h("div", "fields", labelled(rate), labelled(aliases, "Deleted ones count too"), field("Default domain", domain)), adminField(admin)],
    verb: "Save",
    submit: () => api.updateAccount(account.name, changes(before, read())),
  });
  open.abort();
}

/** @param {string} account */
async function suspend(account) {
  const suspended = await ask({
    title: `Suspend ${account}?`,
    content: [h("p", "", "All its links, people and keys stop working at once. Nothing is deleted, and you can resume it later.")],
    verb: "Suspend",
    dangerous: true,
    submit: () => api.updateAccount(account, { suspended: true }),
  });
  if (suspended) toast(`Suspended ${account}`, "good", () => api.updateAccount(account, { suspended: false }));
}
