// The calls that the console makes, each with its types.
import { address, call } from "./http.js";

const v1 = "api/v1/";

/** @param {LinkName} link */
const linkPath = (link, below = "", query = {}) => address(`${v1}links/${encodeURIComponent(link.code)}${below}`, { domain: link.domain, ...query });

/** @param {string} name */
const accountPath = (name) => `${v1}accounts/${encodeURIComponent(name)}`;

/** @type {() => Promise<Identity | null>} */
export const identify = () => call("GET", "session");
/** @type {(credential: string) => Promise<Identity>} */
export const signIn = (credential) => call("POST", "session", { credential });
/** @type {() => Promise<null>} */
export const signOut = () => call("DELETE", "session");

/** @type {(draft: Draft, idempotencyKey: string) => Promise<Link>} */
export const createLink = (draft, idempotencyKey) => call("POST", `${v1}links`, draft, { "Idempotency-Key": idempotencyKey });
/** @type {(query: Query) => Promise<{links: Link[], next_cursor?: string}>} */
export const listLinks = (query) => call("GET", address(`${v1}links`, query));
/** @type {(query: Query) => Promise<{links: Link[] | null}>} */
export const topLinks = (query) => call("GET", address(`${v1}stats/top`, query));
/** @type {(link: LinkName) => Promise<Link>} */
export const getLink = (link) => call("GET", linkPath(link));
/** @type {(link: LinkName, patch: Patch) => Promise<Link>} */
export const updateLink = (link, patch) => call("PATCH", linkPath(link), patch);
/** @type {(link: LinkName) => Promise<null>} */
export const deleteLink = (link) => call("DELETE", linkPath(link));
/** @type {(link: LinkName, query: Query) => Promise<Stats>} */
export const getStats = (link, query) => call("GET", linkPath(link, "/stats", query));
/** @type {(url: string) => Promise<LinkName>} */
export const resolve = (url) => call("GET", address(`${v1}resolve`, { url }));
/** @type {(link: LinkName, format: "png" | "svg") => string} */
export const qrAddress = (link, format) => linkPath(link, "/qr", { format });

/** @type {(file: ArrayBuffer, query: Query) => Promise<ImportReport>} */
export const importFile = (file, query) => call("POST", address(`${v1}import/file`, query), file);
/** @type {(query: Query) => string} */
export const exportAddress = (query) => address(`${v1}export/file`, query);

/** @type {() => Promise<{accounts: Account[]}>} */
export const listAccounts = () => call("GET", `${v1}accounts`);
/** @type {(name: string) => Promise<Account>} */
export const getAccount = (name) => call("GET", accountPath(name));
/** @type {(name: string, admin: boolean) => Promise<Account>} */
export const createAccount = (name, admin) => call("POST", `${v1}accounts`, { name, admin });
/** @type {(name: string, patch: Partial<AccountOptions & {suspended: boolean}>) => Promise<Account>} */
export const updateAccount = (name, patch) => call("PATCH", accountPath(name), patch);
/** @type {(account: string) => Promise<{keys: Key[] | null}>} */
export const listKeys = (account) => call("GET", `${accountPath(account)}/keys`);
/** @type {(account: string, name: string, readOnly: boolean) => Promise<Key & {key: string}>} */
export const createKey = (account, name, readOnly) => call("POST", `${accountPath(account)}/keys`, { name, read_only: readOnly });
/** @type {(account: string, id: string) => Promise<null>} */
export const revokeKey = (account, id) => call("DELETE", `${accountPath(account)}/keys/${encodeURIComponent(id)}`);
/** @type {(account: string, name: string, readOnly: boolean) => Promise<SignInLink>} */
export const invite = (account, name, readOnly) => call("POST", `${v1}sign-in-links`, { account, name, read_only: readOnly });

/** @type {() => Promise<{domains: Domain[]}>} */
export const listDomains = () => call("GET", `${v1}domains`);
/** @type {(domain: DomainPatch) => Promise<Domain>} */
export const createDomain = (domain) => call("POST", `${v1}domains`, domain);
/** @type {(name: string, patch: Partial<DomainPatch>) => Promise<Domain>} */
export const updateDomain = (name, patch) => call("PATCH", `${v1}domains/${encodeURIComponent(name)}`, patch);

/** @type {(cursor: string) => Promise<{entries: string[] | null, next_cursor?: string}>} */
export const listBlocklist = (cursor) => call("GET", address(`${v1}blocklist`, { cursor }));
/** @type {(entries: string[]) => Promise<{changed: number}>} */
export const block = (entries) => call("POST", `${v1}blocklist`, { entries });
/** @type {(entries: string[]) => Promise<{changed: number}>} */
export const unblock = (entries) => call("DELETE", `${v1}blocklist`, { entries });

/** @type {(cursor: string) => Promise<{events: AuditEvent[] | null, next_cursor?: string}>} */
export const listAudit = (cursor) => call("GET", address(`${v1}audit`, { cursor }));
/** @type {() => Promise<Cluster>} */
export const getCluster = () => call("GET", `${v1}cluster`);
