import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { exactInput, field } from "../lib/forms.js";
import { listCard, wholeList } from "../lib/lists.js";
import { toast } from "../lib/toast.js";
import { button, emptyState, table } from "../lib/widgets.js";
import { roleBadge, roleSelect } from "./roles.js";

/**
 * @param {string} account
 * @param {boolean} writes
 * @param {AbortSignal} signal
 */
export function groupsCard(account, writes, signal) {
  /** @param {Group} group */
  const cells = (group) => [
    h("span", "name", h("bdi", "strong", group.group), roleBadge(group.role)),
    writes && h("div", "actions",
      button("Change role", () => map(account, group), { className: "small", about: `of ${group.group}` }),
      button("Remove", () => unmap(group), { className: "small risky", about: group.group })),
  ];
  return listCard({
    things: "groups",
    title: "Groups",
    action: writes && button("Add a group", () => map(account), { icon: "plus" }),
    load: wholeList(async () => (await api.listGroups(account)).groups, ({ group, role }) => [group, role]),
    render: (/** @type {Group[]} */ groups) => table(["Group", ""], groups, cells, ({ group }) => group),
    empty: () => emptyState("people", "No group has a role here", "An admin can let in everyone who is in a group at the identity provider."),
    signal,
  });
}

/**
 * @param {string} account
 * @param {Group} [group] absent for a new one
 */
function map(account, group) {
  const name = exactInput({ name: "group", required: true, readOnly: Boolean(group), value: group?.group ?? "" });
  const role = roleSelect(group?.role ?? "editor");
  return ask({
    title: group ? `Change the role of ${group.group}` : "Add a group",
    content: [field("Group", name, { hint: "Exactly as the identity provider names it" }), field("Role", role)],
    verb: group ? "Save" : "Add",
    submit: () => api.mapGroup(account, { group: name.value.trim(), role: role.value }),
    blame: () => name,
  });
}

/** @param {Group} group */
async function unmap(group) {
  const removed = await ask({
    title: `Remove ${group.group}?`,
    content: [h("p", "", "Everyone who is here only through this group loses the account at once, and their own keys in it end for good.")],
    verb: "Remove",
    dangerous: true,
    submit: () => api.unmapGroup(group),
  });
  if (removed !== undefined) toast(`Removed ${group.group}`, "good", () => api.mapGroup(group.account, { group: group.group, role: group.role }));
}
