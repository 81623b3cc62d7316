import * as api from "../lib/api.js";
import { ask, refreshing } from "../lib/dialog.js";
import { h, painter } from "../lib/dom.js";
import { date } from "../lib/format.js";
import { changes, field, input } from "../lib/forms.js";
import { address } from "../lib/http.js";
import { icon } from "../lib/icons.js";
import { managesTeam, runsCluster } from "../lib/rights.js";
import { backLink, button, heading, notice, tile } from "../lib/widgets.js";
import { accountBadges, adminField, aliasUse, createRate } from "./accounts.js";
import { groupsCard } from "./groups.js";
import { keysCard, keysOf } from "./keys.js";
import { domainSelect } from "./link-options.js";
import { membersCard } from "./members.js";
import { moveLinks } from "./move.js";

/** @param {View} view */
export async function accountPage({ me, subject: name, signal }) {
  const head = h("div", "stack");
  const writes = managesTeam(me, name);

  const thenRefresh = refreshing(() => refreshHead());
  /** @param {Account} account */
  const adminActions = (account) => [
    button("Edit", thenRefresh(() => edit(account)), { icon: "edit" }),
    button("Move links", () => moveLinks(name, ""), { icon: "leave" }),
    account.suspended
      ? button("Resume", thenRefresh(() => api.updateAccount(name, { suspended: false })), { icon: "play" })
      : button("Suspend", thenRefresh(() => suspend(name)), { icon: "ban", className: "risky" }),
  ];
  const paintHead = painter(head, (/** @type {Account} */ account) => [
    heading(h("span", "name", account.name, ...accountBadges(account)), account.default_domain && `New links go on ${account.default_domain}.`,
      h("a", { className: "button", href: address("#/links", { account: name }) }, icon("link"), "Links"),
      me.admin && h("a", { className: "button", href: address("#/tags", { account: name }) }, icon("tag"), "Tags"),
      me.admin && h("a", { className: "button", href: address("#/webhooks", { account: name }) }, icon("send"), "Webhooks"),
      ...(runsCluster(me) ? adminActions(account) : [])),
    account.suspended && notice("danger", "This account is suspended. Its people and keys are refused, and none of its links work."),
    h("dl", "tiles", tile("Aliases", aliasUse(account)), tile("Links a minute", createRate(account)), tile("Created", date(account.created_at))),
  ]);
  /** @type {() => Promise<void>} */
  const refreshHead = async () => paintHead(await api.getAccount(name));

  async function changed() {
    members.refresh();
    await Promise.all([keys.refresh(), groups.refresh()]);
  }
  const [provider, keys, groups] = await Promise.all([api.provider(), keysCard(keysOf(name), writes), groupsCard(name, runsCluster(me), changed), refreshHead()]);
  const members = membersCard({ account: name, writes, hasProvider: provider.name !== "", signal, changed });
  return [me.admin && backLink("Accounts", "#/accounts"), head, members.element, provider.name && groups.element, keys.element];
}

/** @param {Account} account */
function edit(account) {
  /** @type {(name: string, value: number | null) => HTMLInputElement} */
  const limit = (name, value) => input({ name, type: "number", min: "0", max: "2147483647", placeholder: "No limit", value: String(value ?? "") });
  const rate = limit("creates_per_minute", account.creates_per_minute);
  const aliases = limit("max_aliases", account.max_aliases);
  const admin = input({ name: "admin", checked: account.admin });
  const domain = domainSelect({ none: "The cluster’s default", value: account.default_domain });
  const read = () => ({
    admin: admin.checked,
    creates_per_minute: rate.value ? Number(rate.value) : null,
    max_aliases: aliases.value ? Number(aliases.value) : null,
    default_domain: domain.value,
  });
  const before = read();
  return ask({
    title: `Edit ${account.name}`,
    content: [h("div", "fields", field("Links a minute", rate), field("Aliases", aliases, { hint: "Deleted ones count too" }), field("Default domain", domain)), adminField(admin)],
    verb: "Save",
    submit: () => api.updateAccount(account.name, changes(before, read())),
  });
}

/** @param {string} account */
const suspend = (account) =>
  ask({
    title: `Suspend ${account}?`,
    content: [h("p", "", "All its links, people and keys stop working at once. Nothing is deleted, and you can resume it later.")],
    verb: "Suspend",
    dangerous: true,
    submit: () => api.updateAccount(account, { suspended: true }),
  });
