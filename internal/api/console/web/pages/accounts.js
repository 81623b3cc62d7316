import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { date, number } from "../lib/format.js";
import { checkField, exactInput, field, input } from "../lib/forms.js";
import { listCard, wholeList } from "../lib/lists.js";
import { runsCluster } from "../lib/rights.js";
import { badge, button, heading, table } from "../lib/widgets.js";

/** @param {string} name */
export const accountAddress = (name) => `#/accounts/${encodeURIComponent(name)}`;

/** @param {Account} account */
export const accountBadges = (account) => [account.admin && badge("Admin", "accent"), account.suspended && badge("Suspended", "danger")];

/** @param {Account} account */
export const aliasUse = (account) => number(account.aliases) + (account.max_aliases === null ? "" : ` of ${number(account.max_aliases)}`);

/** @param {Account} account */
export const createRate = (account) => (account.creates_per_minute === null ? "No limit" : number(account.creates_per_minute));

/** @param {HTMLInputElement} control */
export const adminField = (control) => checkField("Admin", control, "Its people and keys see every account, and from editor up change everything");

/** @param {View} view */
export function accountsPage({ me, signal }) {
  /** @param {Account} account */
  const cells = (account) => [
    h("span", "name", h("a", { className: "strong", href: accountAddress(account.name) }, account.name), ...accountBadges(account)),
    aliasUse(account),
    createRate(account),
    date(account.created_at),
  ];
  return [
    heading("Accounts", "An account is a team. Its people and keys each have a role, and share its links.",
      runsCluster(me) && button("New account", createAccount, { icon: "plus", className: "primary" })),
    listCard({
      things: "accounts",
      load: wholeList(async () => (await api.listAccounts()).accounts, ({ name }) => [name]),
      render: (/** @type {Account[]} */ accounts) => table(["Account", "Aliases", "Links a minute", "Created"], accounts, cells, ({ name }) => name),
      empty: () => undefined,
      signal,
    }),
  ];
}

async function createAccount() {
  const name = exactInput({ name: "name", required: true, placeholder: "marketing" });
  const admin = input({ name: "admin" });
  const account = await ask({
    title: "New account",
    content: [field("Name", name), adminField(admin)],
    verb: "Create",
    submit: () => api.createAccount(name.value.trim(), admin.checked),
    blame: () => name,
  });
  if (account) location.hash = accountAddress(account.name);
}
