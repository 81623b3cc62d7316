// Which controls to offer. The server decides what is allowed.

/** @type {Record<Role, {label: string, meaning: string}>} in rising order of their rights */
export const roles = {
  viewer: { label: "Viewer", meaning: "sees links and statistics" },
  contributor: { label: "Contributor", meaning: "makes links, and changes their own" },
  editor: { label: "Editor", meaning: "changes any link" },
  manager: { label: "Manager", meaning: "also manages people and keys" },
};

export const roleNames = /** @type {Role[]} */ (Object.keys(roles));

/** @type {(me: Identity, least: Role) => boolean} */
export const hasRole = (me, least) => roleNames.indexOf(me.role) >= roleNames.indexOf(least);

/** @param {Identity} me */
export const runsCluster = (me) => me.admin && hasRole(me, "editor");

/** @type {(me: Identity, account: string) => boolean} */
export const managesTeam = (me, account) => runsCluster(me) || (me.role === "manager" && me.account === account);

/** @type {(me: Identity, link: Link) => boolean} */
export const mayChange = (me, link) =>
  hasRole(me, "editor") || (me.role === "contributor" && link.account === me.account && link.created_by_id === me.id);

/** @param {Identity} me */
export const nameOf = (me) => me.key_name || me.account;
