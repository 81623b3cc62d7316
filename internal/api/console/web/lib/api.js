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

/** @type {(draft: Draft, idempotencyKey: string) => Reply<"CreateLink">} */
export const createLink = (draft, idempotencyKey) => call("POST", `${v1}links`, draft, { "Idempotency-Key": idempotencyKey });
/** @type {(query: Query) => Reply<"ListLinks">} */
export const listLinks = (query) => call("GET", address(`${v1}links`, query));
/** @type {(query: Query) => Reply<"ListTopLinks">} */
export const topLinks = (query) => call("GET", address(`${v1}stats/top`, query));
/** @type {(link: LinkName) => Reply<"GetLink">} */
export const getLink = (link) => call("GET", linkPath(link));
/** @type {(link: LinkName, patch: Patch) => Reply<"UpdateLink">} */
export const updateLink = (link, patch) => call("PATCH", linkPath(link), patch);
/** @type {(link: LinkName) => Reply<"DeleteLink">} */
export const deleteLink = (link) => call("DELETE", linkPath(link));
/** @type {(link: LinkName, query: Query) => Reply<"GetLinkStats">} */
export const getStats = (link, query) => call("GET", linkPath(link, "/stats", query));
/** @type {(url: string) => Reply<"ResolveLink">} */
export const resolve = (url) => call("GET", address(`${v1}resolve`, { url }));
/** @type {(link: LinkName, format: "png" | "svg") => string} */
export const qrAddress = (link, format) => linkPath(link, "/qr", { format });

/** @type {(file: ArrayBuffer, query: Query) => Reply<"ImportFile">} */
export const importFile = (file, query) => call("POST", address(`${v1}import/file`, query), file);
/** @type {(query: Query) => string} */
export const exportAddress = (query) => address(`${v1}export/file`, query);

/** @type {() => Reply<"ListAccounts">} */
export const listAccounts = () => call("GET", `${v1}accounts`);
/** @type {(name: string) => Reply<"GetAccount">} */
export const getAccount = (name) => call("GET", accountPath(name));
/** @type {(name: string, admin: boolean) => Reply<"CreateAccount">} */
export const createAccount = (name, admin) => call("POST", `${v1}accounts`, { name, admin });
/** @type {(name: string, patch: Sent<"UpdateAccount">) => Reply<"UpdateAccount">} */
export const updateAccount = (name, patch) => call("PATCH", accountPath(name), patch);
/** @type {(account: string) => Reply<"ListKeys">} */
export const listKeys = (account) => call("GET", `${accountPath(account)}/keys`);
/** @type {(account: string, name: string, readOnly: boolean) => Reply<"CreateKey">} */
export const createKey = (account, name, readOnly) => call("POST", `${accountPath(account)}/keys`, { name, read_only: readOnly });
/** @type {(account: string, id: string) => Reply<"RevokeKey">} */
export const revokeKey = (account, id) => call("DELETE", `${accountPath(account)}/keys/${encodeURIComponent(id)}`);
/** @type {(account: string, name: string, readOnly: boolean) => Reply<"CreateSignInLink">} */
export const invite = (account, name, readOnly) => call("POST", `${v1}sign-in-links`, { account, name, read_only: readOnly });

/** @type {() => Reply<"ListDomains">} */
export const listDomains = () => call("GET", `${v1}domains`);
/** @type {(domain: Sent<"CreateDomain">) => Reply<"CreateDomain">} */
export const createDomain = (domain) => call("POST", `${v1}domains`, domain);
/** @type {(name: string, patch: Sent<"UpdateDomain">) => Reply<"UpdateDomain">} */
export const updateDomain = (name, patch) => call("PATCH", `${v1}domains/${encodeURIComponent(name)}`, patch);

/** @type {(cursor: string) => Reply<"ListBlocklist">} */
export const listBlocklist = (cursor) => call("GET", address(`${v1}blocklist`, { cursor }));
/** @type {(entries: string[]) => Reply<"AddToBlocklist">} */
export const block = (entries) => call("POST", `${v1}blocklist`, { entries });
/** @type {(entries: string[]) => Reply<"RemoveFromBlocklist">} */
export const unblock = (entries) => call("DELETE", `${v1}blocklist`, { entries });

/** @type {(cursor: string) => Reply<"ListAudit">} */
export const listAudit = (cursor) => call("GET", address(`${v1}audit`, { cursor }));
/** @type {() => Reply<"GetCluster">} */
export const getCluster = () => call("GET", `${v1}cluster`);
