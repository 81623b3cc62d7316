import * as api from "../lib/api.js";
import { showToCopy } from "../lib/copy.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { date, dateTime } from "../lib/format.js";
import { field, input } from "../lib/forms.js";
import { listCard, wholeList } from "../lib/lists.js";
import { toast } from "../lib/toast.js";
import { badge, button, emptyState, heading, notice, table } from "../lib/widgets.js";
import { roleBadge, roleSelect } from "./roles.js";

/**
 * The keys of an account, or of a person.
 * @typedef {object} Keyring
 * @property {() => Reply<"ListKeys">} list
 * @property {(key: Sent<"CreateKey">) => Reply<"CreateKey">} create
 * @property {(id: string) => Promise<unknown>} revoke
 * @property {Role} usual the role that a new key gets unless another is chosen
 * @property {Role} highest
 * @property {(key: Key) => Promise<boolean>} isLastOfAdmins
 */

/** @param {View} view */
export function personalKeysPage({ me, signal }) {
  /** @type {Keyring} */
  const own = {
    list: api.listPersonalKeys,
    create: api.createPersonalKey,
    revoke: api.revokePersonalKey,
    usual: me.role,
    highest: me.role,
    isLastOfAdmins: async () => false,
  };
  return [
    heading("My keys", `A key of your own acts as you in ${me.account}, for scripts and the command line. It ends when you leave the account.`),
    keysCard(own, true, signal),
  ];
}

/** @type {(account: string, me: Identity) => Keyring} */
export const keysOf = (account, me) => ({
  list: () => api.listKeys(account),
  create: (key) => api.createKey(account, key),
  revoke: (id) => api.revokeKey(account, id),
  usual: "editor",
  highest: "manager",
  isLastOfAdmins: async (key) => me.admin && (await adminKeys()).map(({ id }) => id).join() === key.id,
});

/** Returns the keys that can run the cluster. */
async function adminKeys() {
  const accounts = (await api.listAccounts()).accounts.filter((account) => account.admin && !account.suspended);
  const keyrings = await Promise.all(accounts.map(({ name }) => api.listKeys(name)));
  return keyrings.flatMap(({ keys }) => keys).filter((key) => (key.role === "editor" || key.role === "manager") && !hasExpired(key));
}

/**
 * @param {Keyring} keyring
 * @param {boolean} writes
 * @param {AbortSignal} signal
 */
export function keysCard(keyring, writes, signal) {
  /** @param {Key} key */
  const cells = (key) => [
    h("span", "name", h("bdi", "strong", key.name || "Unnamed"), roleBadge(key.role), key.member && badge("Personal")),
    h("code", "", key.id),
    key.last_used_at ? date(key.last_used_at) : h("span", "muted", "No use known"),
    expiry(key),
    writes && button("Revoke", () => revoke(keyring, key), { className: "small risky", about: key.name || key.id }),
  ];
  return listCard({
    things: "keys",
    title: "Keys",
    action: writes && button("New key", () => create(keyring), { icon: "key" }),
    load: wholeList(async () => (await keyring.list()).keys, ({ name, id, role }) => [name, id, role]),
    render: (/** @type {Key[]} */ keys) => table(["Name", "ID", "Last used", "Expires", ""], keys, cells, ({ id }) => id),
    empty: () => emptyState("key", "No keys yet", "A key lets a program or the command line make and read links."),
    signal,
  });
}

/** @param {Key} key */
const hasExpired = (key) => key.expires_at !== undefined && Date.parse(key.expires_at) <= Date.now();

/** @param {Key} key */
function expiry(key) {
  if (!key.expires_at) return "Never";
  return hasExpired(key) ? badge("Expired", "warning") : dateTime(key.expires_at);
}

/** @param {Keyring} keyring */
async function create(keyring) {
  const name = input({ name: "name", required: true });
  const role = roleSelect(keyring.usual, keyring.highest);
  const expires = input({ name: "expires_at", type: "datetime-local", max: "9999-12-31T23:59" });
  const made = await ask({
    title: "New key",
    verb: "Create",
    content: [field("Name", name, { hint: "What will use it" }), field("Role", role), field("Expires", expires, { hint: "Leave it empty for never" })],
    submit: () => {
      const expiresAt = expires.value ? new Date(expires.value).toISOString() : null;
      return keyring.create({ name: name.value.trim(), role: role.value, expires_at: expiresAt });
    },
    blame: (refused) => ({ invalid_request: name, invalid_expiry: expires })[refused.reason],
  });
  if (made) await showToCopy("Copy the key now", "It is shown only this once. Skiff keeps nothing but its hash.", "API key", made.key);
}

/**
 * @param {Keyring} keyring
 * @param {Key} key
 */
async function revoke(keyring, key) {
  const isLast = await keyring.isLastOfAdmins(key);
  const revoked = await ask({
    title: `Revoke ${key.name || key.id}?`,
    content: [
      isLast && notice("danger", h("strong", "", "This is the only key that can run the cluster."), " Unless an admin can sign in as a person, ",
        "the way back in is to run ", h("code", "", "skiff key recover"), " on a node’s own machine. Make another key first."),
      h("p", "", "The key stops working at once and for good, and every browser that uses it is signed out. The links it made keep working."),
    ],
    verb: "Revoke",
    dangerous: true,
    submit: () => keyring.revoke(key.id),
  });
  if (revoked !== undefined) toast("Revoked");
}
