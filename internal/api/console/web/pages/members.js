import * as api from "../lib/api.js";
import { showToCopy } from "../lib/copy.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { dateTime } from "../lib/format.js";
import { exactInput, field } from "../lib/forms.js";
import { address } from "../lib/http.js";
import { listCard, wholeList } from "../lib/lists.js";
import { toast } from "../lib/toast.js";
import { badge, button, emptyState, table } from "../lib/widgets.js";
import { roleBadge, roleSelect } from "./roles.js";

/**
 * @param {object} card
 * @param {string} card.account
 * @param {boolean} card.writes
 * @param {boolean} card.hasProvider
 * @param {AbortSignal} card.signal
 */
export function membersCard({ account, writes, hasProvider, signal }) {
  /** @param {Member} member */
  const cells = (member) => [
    h("span", "name",
      h("a", { className: "strong", href: address("#/links", { account, created_by: member.name }) }, h("bdi", "", member.name)),
      roleBadge(member.role)),
    wayIn(member, hasProvider),
    writes && h("div", "actions",
      !hasProvider && member.email && button("New link", () => sendAgain(member), { className: "small", about: `for ${member.name}` }),
      !member.group && button("Change role", () => changeRole(member), { className: "small", about: `of ${member.name}` }),
      button("Remove", () => remove(member), { className: "small risky", about: member.name })),
  ];
  const letIn = hasProvider
    ? button("Add a person", () => addPerson(account), { icon: "plus", className: "primary" })
    : button("Invite a person", () => invite(account), { icon: "plus", className: "primary" });
  return listCard({
    things: "people",
    title: "People",
    action: writes && letIn,
    load: wholeList(() => membersOf(account), ({ name, email, role, group }) => [name, email, role, group]),
    render: (/** @type {Member[]} */ members) => table(["Person", "Gets in", ""], members, cells, ({ id }) => id),
    empty: () => emptyState("people", "Nobody is in this account yet", "People sign in as themselves, and never have to handle a key."),
    signal,
  });
}

/** @param {string} account */
async function membersOf(account) {
  /** @type {Member[]} */
  const members = [];
  /** @type {string | undefined} */
  let cursor = "";
  while (cursor !== undefined) {
    const page = await api.listMembers(account, cursor);
    members.push(...page.members);
    cursor = page.next_cursor;
  }
  return members;
}

/**
 * @param {Member} member
 * @param {boolean} hasProvider
 */
function wayIn(member, hasProvider) {
  if (member.status === "added") return hasProvider ? h("span", "muted", "Has not signed in yet") : "With a sign-in link";
  return h("span", "name",
    member.group ? h("span", "", "Through the group ", h("bdi", "", member.group)) : "By their email",
    member.status === "lapsed" && badge("Must sign in again", "warning"));
}

/**
 * @template Result
 * @param {string} title
 * @param {string} explanation
 * @param {string} verb
 * @param {(person: {email: string, role: Role}) => Promise<Result>} submit
 */
function askForPerson(title, explanation, verb, submit) {
  const email = exactInput({ name: "email", inputMode: "email", required: true, placeholder: "dana@example.com" });
  const role = roleSelect("editor");
  return ask({
    title,
    verb,
    content: [h("p", "", explanation), field("Email", email), field("Role", role)],
    submit: () => submit({ email: email.value.trim(), role: role.value }),
    blame: () => email,
  });
}

/** @param {string} account */
async function addPerson(account) {
  const added = await askForPerson("Add a person", "They sign in with their work account, if it has this email.", "Add", (person) => api.addMember(account, person));
  if (added) toast(`Added ${added.name}`);
}

/** @param {string} account */
async function invite(account) {
  /** @param {{email: string, role: Role}} person */
  async function makeLink({ email, role }) {
    const known = (await membersOf(account)).find((member) => member.email.toLowerCase() === email.toLowerCase());
    const made = await api.invite(known ? { account, email } : { account, email, role });
    return { made, note: known ? ` ${known.name} was here already, and stays ${known.role}.` : "" };
  }
  const invited = await askForPerson("Invite a person", "You get a link that signs them in. Skiff sends no mail.", "Make the link", makeLink);
  if (invited) await showLink(invited.made, invited.note);
}

/** @param {Member} member */
const sendAgain = async (member) => showLink(await api.invite({ account: member.account, email: member.email }));

/** @param {Schemas["SignInLink"]} made */
function showLink(made, note = "") {
  const advice = `It signs in the first browser that opens it, until ${dateTime(made.expires_at)}.${note}`;
  return showToCopy("Send this link privately", advice, "Sign-in link", location.origin + made.path);
}

/** @param {Member} member */
function changeRole(member) {
  const role = roleSelect(member.role);
  return ask({ title: `Change the role of ${member.name}`, content: [field("Role", role)], verb: "Save", submit: () => api.updateMember(member, role.value) });
}

/** @param {Member} member */
async function remove(member) {
  const removed = await ask({
    title: `Remove ${member.name}?`,
    content: [
      h("p", "", "They lose this account at once, and their own keys in it end for good. The links they made keep working."),
      member.group && h("p", "", "Their group will not let them back in, until you add them by their email or they leave it and join again."),
    ],
    verb: "Remove",
    dangerous: true,
    submit: () => api.removeMember(member),
  });
  if (removed === undefined) return;
  const { account, email, role } = member;
  toast(`Removed ${member.name}`, "good", email && !member.group ? () => api.addMember(account, { email, role }) : undefined);
}
