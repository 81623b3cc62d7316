import * as api from "../lib/api.js";
import { showToCopy } from "../lib/copy.js";
import { ask } from "../lib/dialog.js";
import { h, painter } from "../lib/dom.js";
import { date, dateTime } from "../lib/format.js";
import { changes, checkField, field, input } from "../lib/forms.js";
import { address } from "../lib/http.js";
import { icon } from "../lib/icons.js";
import { toast } from "../lib/toast.js";
import { backLink, badge, button, emptyState, heading, notice, table, tile } from "../lib/widgets.js";
import { accountBadges, adminField, aliasUse, createRate } from "./accounts.js";

/** @param {View} view */
export async function accountPage({ me, subject: name }) {
  const head = h("div", "stack");
  const keyList = h("div");
  const writes = !me.read_only;

  /** @param {() => Promise<unknown>} change resolves to undefined if nothing changed */
  const thenRefresh = (change) => async () => (await change()) === undefined || refresh();

  const paintHead = painter(head, (/** @type {Account} */ account) => [
    heading(h("span", "name", account.name, ...accountBadges(account)), null,
      h("a", { className: "button", href: address("#/links", { account: name }) }, icon("link"), "Links"),
      writes && button("Edit", thenRefresh(() => edit(account)), { icon: "edit" }),
      writes && (account.suspended
        ? button("Resume", thenRefresh(() => api.updateAccount(name, { suspended: false })), { icon: "play" })
        : button("Suspend", thenRefresh(() => suspend(name)), { icon: "ban", className: "risky" }))),
    account.suspended && notice("danger", "This account is suspended. Its keys are refused, and none of its links work."),
    h("dl", "tiles", tile("Aliases", aliasUse(account)), tile("Links a minute", createRate(account)), tile("Created", date(account.created_at))),
  ]);
  const paintKeys = painter(keyList, (/** @type {Key[]} */ keys) => [
    keys.length === 0
      ? emptyState("key", "Nobody can use this account yet", "Invite a person, or make a key for a program.")
      : table(["Name", "ID", "Created", ""], keys.map((key) => [
        h("span", "name", h("bdi", "strong", key.name || "Unnamed"), key.read_only && badge("Read-only")),
        h("code", "", key.id),
        dateTime(key.created_at),
        writes && button("Revoke", thenRefresh(() => revoke(name, key)), { className: "small risky", about: key.name || key.id }),
      ])).element,
  ]);
  async function refresh() {
    const [account, { keys }] = await Promise.all([api.getAccount(name), api.listKeys(name)]);
    paintHead(account);
    paintKeys(keys ?? []);
  }
  await refresh();

  return [
    backLink("Accounts", "#/accounts"),
    head,
    h("section", "card flush",
      h("div", "card-head", h("h2", "", "People and keys"),
        writes && h("div", "actions",
          button("New key", thenRefresh(() => createKey(name)), { icon: "key" }),
          button("Invite a person", thenRefresh(() => invite(name)), { icon: "plus", className: "primary" }))),
      keyList),
  ];
}

/** @param {Account} account */
function edit(account) {
  /** @type {(name: string, value: number | null) => HTMLInputElement} */
  const limit = (name, value) => input({ name, type: "number", min: "0", max: "2147483647", placeholder: "No limit", value: String(value ?? "") });
  const rate = limit("creates_per_minute", account.creates_per_minute);
  const aliases = limit("max_aliases", account.max_aliases);
  const admin = input({ name: "admin", checked: account.admin });
  const read = () => ({ admin: admin.checked, creates_per_minute: rate.value ? Number(rate.value) : null, max_aliases: aliases.value ? Number(aliases.value) : null });
  const before = read();
  return ask({
    title: `Edit ${account.name}`,
    content: [h("div", "fields", field("Links a minute", rate), field("Aliases", aliases, { hint: "Deleted ones count too" })), adminField(admin)],
    verb: "Save",
    submit: () => api.updateAccount(account.name, changes(before, read())),
  });
}

/** @param {string} account */
const suspend = (account) =>
  ask({
    title: `Suspend ${account}?`,
    content: [h("p", "", "All its links and keys stop working at once. Nothing is deleted, and you can resume it later.")],
    verb: "Suspend",
    dangerous: true,
    submit: () => api.updateAccount(account, { suspended: true }),
  });

/**
 * Asks who a new key is for.
 * @template Result
 * @param {string} title
 * @param {string} explanation
 * @param {string} verb
 * @param {(name: string, readOnly: boolean) => Promise<Result>} submit
 */
function askForHolder(title, explanation, verb, submit) {
  const name = input({ name: "name", required: true });
  const readOnly = input({ name: "read_only" });
  return ask({
    title,
    verb,
    content: [h("p", "", explanation), field("Name", name, { hint: "Shown on its links and in the audit trail" }), checkField("Read-only", readOnly, "Can look, but not change")],
    submit: () => submit(name.value.trim(), readOnly.checked),
    blame: (refused) => (refused.reason === "invalid_request" ? name : undefined),
  });
}

/** @param {string} account */
async function createKey(account) {
  const made = await askForHolder("New key", "A key is for a program, or for someone who uses the command line.", "Create", (name, readOnly) => api.createKey(account, name, readOnly));
  if (made) await showToCopy("Copy the key now", "It is shown only this once. Skiff keeps nothing but its hash.", "API key", made.key);
  return made;
}

/** @param {string} account */
async function invite(account) {
  const made = await askForHolder("Invite a person", "They get a link that signs them in, and never have to handle a key.", "Make the link", (name, readOnly) => api.invite(account, name, readOnly));
  if (made) await showToCopy("Send this link privately", `It signs in the first browser that opens it, until ${dateTime(made.expires_at)}.`, "Sign-in link", location.origin + made.path);
  return made;
}

/**
 * @param {string} account
 * @param {Key} key
 */
function revoke(account, key) {
  return ask({
    title: `Revoke ${key.name || key.id}?`,
    content: [h("p", "", "The key stops working at once, and every browser that uses it is signed out. The links it made keep working.")],
    verb: "Revoke",
    dangerous: true,
    submit: () => api.revokeKey(account, key.id).then(() => (toast("Revoked"), true)),
  });
}
