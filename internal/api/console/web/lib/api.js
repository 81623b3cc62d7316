// The calls that the console makes, each with its types.
import { address, call, inAccount, upload } from "./http.js";

const v1 = "api/v1/";

/** @param {LinkName} link */
const linkPath = (link, below = "", query = {}) => address(`${v1}links/${encodeURIComponent(link.code)}${below}`, { domain: link.domain, ...query });

/** @param {string} name */
const accountPath = (name) => `${v1}accounts/${encodeURIComponent(name)}`;

/** @type {(account?: string) => Promise<Identity | null>} */
export const identify = (account) => call("GET", "session", undefined, { account });
/** @type {(credential: string) => Promise<Identity>} */
export const signIn = (credential) => call("POST", "session", { credential });
/** @type {() => Promise<null>} */
export const signOut = () => call("DELETE", "session");
/** @type {() => Promise<Provider>} */
export const provider = () => call("GET", "provider");
/** @type {(page: string) => string} */
export const signOnAddress = (page) => address("sign-on", { return: page });

/** @type {(draft: Draft, idempotencyKey: string) => Reply<"CreateLink">} */
export const createLink = (draft, idempotencyKey) => call("POST", `${v1}links`, draft, { headers: { "Idempotency-Key": idempotencyKey } });
/** @type {(links: Draft[], idempotencyKey: string) => Promise<Schemas["BatchResults"]>} */
export const createLinks = (links, idempotencyKey) =>
  call("POST", `${v1}links/batch`, { links }, { headers: { "Idempotency-Key": idempotencyKey } });
/** @type {(query: Query) => Reply<"ListLinks">} */
export const listLinks = (query) => call("GET", address(`${v1}links`, query));
/** @type {(query: Query) => Reply<"ListTopLinks">} */
export const topLinks = (query) => call("GET", address(`${v1}stats/top`, query));
/** @type {(link: LinkName) => Reply<"GetLink">} */
export const getLink = (link) => call("GET", linkPath(link));
/** @type {(link: LinkName, patch: Patch) => Reply<"UpdateLink">} */
export const updateLink = (link, patch) => call("PATCH", linkPath(link), patch);
/** @type {(link: LinkName, permanent: boolean) => Reply<"DeleteLink">} */
export const deleteLink = (link, permanent) => call("DELETE", linkPath(link, "", { permanent: String(permanent) }));
/** @type {(link: LinkName) => Reply<"RestoreLink">} */
export const restoreLink = (link) => call("POST", linkPath(link, "/restore"));
/** @type {(query: Query) => Reply<"ListBin">} */
export const listBin = (query) => call("GET", address(`${v1}bin`, query));
/** @type {(link: LinkName, query: Query) => Reply<"GetLinkHistory">} */
export const linkHistory = (link, query) => call("GET", linkPath(link, "/history", query));
/** @type {(link: LinkName, query: Query) => Reply<"GetLinkStats">} */
export const getStats = (link, query) => call("GET", linkPath(link, "/stats", query));
/** @type {(link: LinkName, query: Query) => string} */
export const statsAddress = (link, query) => inAccount(linkPath(link, "/stats", { ...query, format: "csv", breakdowns: "true" }));
/** @type {(query: Query) => Reply<"GetStats">} */
export const getGroupStats = (query) => call("GET", address(`${v1}stats`, query));
/** @type {(query: Query) => string} */
export const groupStatsAddress = (query) => inAccount(address(`${v1}stats`, { ...query, format: "csv", breakdowns: "true" }));
/** @type {(query: Query) => string} */
export const topAddress = (query) => inAccount(address(`${v1}stats/top`, { ...query, format: "csv" }));
/** @type {(url: string, visitor?: Query) => Reply<"ResolveLink">} */
export const resolve = (url, visitor) => call("GET", address(`${v1}resolve`, { url, ...visitor }));
/** @type {(link: LinkName, style: Query) => string} */
export const qrAddress = (link, style) => inAccount(linkPath(link, "/qr", style));
/** @type {(link: LinkName, style: Query) => Promise<unknown>} */
export const checkQRCode = (link, style) => call("GET", linkPath(link, "/qr", style), undefined, { isFile: true });

/** About a second of a change to a tag. */
const linksPerCall = "5000";
/** @type {(account: string, tag: string, cursor: string) => string} */
const tagStep = (account, tag, cursor) => address(`${v1}tags/${encodeURIComponent(tag)}`, { account, cursor, limit: linksPerCall });
/** @type {(query: Query) => Reply<"ListTags">} */
export const listTags = (query) => call("GET", address(`${v1}tags`, query));
/** @type {(account: string, tag: string, patch: Sent<"UpdateTag">, cursor: string) => Reply<"UpdateTag">} */
export const updateTag = (account, tag, patch, cursor) => call("PATCH", tagStep(account, tag, cursor), patch, { isLong: true });
/** @type {(account: string, tag: string, cursor: string) => Reply<"RemoveTag">} */
export const removeTag = (account, tag, cursor) => call("DELETE", tagStep(account, tag, cursor), undefined, { isLong: true });

/** @type {(account: string) => Reply<"ListWebhooks">} */
export const listWebhooks = (account) => call("GET", address(`${v1}webhooks`, { account }));
/** @type {(account: string, webhook: Sent<"CreateWebhook">) => Reply<"CreateWebhook">} */
export const createWebhook = (account, webhook) => call("POST", address(`${v1}webhooks`, { account }), webhook);
/** @type {(webhook: Webhook) => Reply<"TestWebhook">} */
export const testWebhook = ({ id, account }) => call("POST", address(`${v1}webhooks/${id}/test`, { account }));
/** @type {(webhook: Webhook) => Reply<"DeleteWebhook">} */
export const deleteWebhook = ({ id, account }) => call("DELETE", address(`${v1}webhooks/${id}`, { account }));

/** @type {(file: Blob, query: Query, listener: Parameters<typeof upload<Schemas["ImportLine"]>>[2]) => Promise<void>} */
export const importFile = (file, query, listener) => upload(address(`${v1}import/stream`, query), file, listener);
/** @type {(query: Query) => string} */
export const exportAddress = (query) => inAccount(address(`${v1}export/file`, query));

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
/** @type {(account: string, key: Sent<"CreateKey">) => Reply<"CreateKey">} */
export const createKey = (account, key) => call("POST", `${accountPath(account)}/keys`, key);
/** @type {(account: string, id: string) => Reply<"RevokeKey">} */
export const revokeKey = (account, id) => call("DELETE", `${accountPath(account)}/keys/${encodeURIComponent(id)}`);
/** @type {() => Reply<"ListPersonalKeys">} */
export const listPersonalKeys = () => call("GET", `${v1}me/keys`);
/** @type {(key: Sent<"CreatePersonalKey">) => Reply<"CreatePersonalKey">} */
export const createPersonalKey = (key) => call("POST", `${v1}me/keys`, key);
/** @type {(id: string) => Reply<"RevokePersonalKey">} */
export const revokePersonalKey = (id) => call("DELETE", `${v1}me/keys/${encodeURIComponent(id)}`);
/** @type {(invitation: Sent<"CreateSignInLink">) => Reply<"CreateSignInLink">} */
export const invite = (invitation) => call("POST", `${v1}sign-in-links`, invitation);

/** @type {(account: string, cursor: string) => Reply<"ListMembers">} */
export const listMembers = (account, cursor) => call("GET", address(`${accountPath(account)}/members`, { cursor, limit: "1000" }));
/** @type {(account: string, member: Sent<"AddMember">) => Reply<"AddMember">} */
export const addMember = (account, member) => call("POST", `${accountPath(account)}/members`, member);
/** @type {(member: Member, role: Role) => Reply<"UpdateMember">} */
export const updateMember = (member, role) => call("PATCH", `${accountPath(member.account)}/members/${member.id}`, { role });
/** @type {(member: Member) => Reply<"RemoveMember">} */
export const removeMember = (member) => call("DELETE", `${accountPath(member.account)}/members/${member.id}`);
/** @type {(account: string) => Reply<"ListGroups">} */
export const listGroups = (account) => call("GET", `${accountPath(account)}/groups`);
/** @type {(account: string, group: Sent<"MapGroup">) => Reply<"MapGroup">} */
export const mapGroup = (account, group) => call("POST", `${accountPath(account)}/groups`, group);
/** @type {(group: Group) => Reply<"UnmapGroup">} */
export const unmapGroup = (group) => call("DELETE", `${accountPath(group.account)}/groups/${encodeURIComponent(group.group)}`);
/** @type {(from: string, account: string) => Reply<"MoveLinks">} */
export const moveLinks = (from, account) => call("PATCH", `${accountPath(from)}/links`, { account }, { isLong: true });

/** @type {() => Reply<"ListDomains">} */
export const listDomains = () => call("GET", `${v1}domains`);
/** @type {(domain: Sent<"CreateDomain">) => Reply<"CreateDomain">} */
export const createDomain = (domain) => call("POST", `${v1}domains`, domain);
/** @type {(name: string, patch: Sent<"UpdateDomain">) => Reply<"UpdateDomain">} */
export const updateDomain = (name, patch) => call("PATCH", `${v1}domains/${encodeURIComponent(name)}`, patch);
/** @type {(name: string) => Reply<"DeleteDomain">} */
export const deleteDomain = (name) => call("DELETE", `${v1}domains/${encodeURIComponent(name)}`);
/** @type {() => Reply<"ListCertificates">} */
export const listCertificates = () => call("GET", `${v1}certificates`);
/** @type {(name: string, file: string) => string} */
const filePath = (name, file) => `${v1}domains/${encodeURIComponent(name)}/files/${encodeURIComponent(file)}`;
/** @type {(name: string, file: string, content: Blob) => Reply<"PutDomainFile">} */
export const putDomainFile = (name, file, content) => call("PUT", filePath(name, file), content);
/** @type {(name: string, file: string) => Promise<Blob>} */
export const getDomainFile = (name, file) => call("GET", filePath(name, file), undefined, { isFile: true });
/** @type {(name: string, file: string) => Reply<"DeleteDomainFile">} */
export const deleteDomainFile = (name, file) => call("DELETE", filePath(name, file));
/** @type {(name: string, file: string) => string} */
export const domainFileAddress = (name, file) => inAccount(filePath(name, file));
/** @type {(query: Query) => string} */
export const sampleAddress = (query) => inAccount(address("sample", query));

/** @type {(query: Query) => Reply<"ListBlocklist">} */
export const listBlocklist = (query) => call("GET", address(`${v1}blocklist`, query));
/** @type {(entries: string[], query: Query) => Reply<"TryBlocklist">} */
export const tryBlocklist = (entries, query) => call("POST", address(`${v1}blocklist/try`, query), { entries }, { isRead: true });
/** @type {(entries: string[]) => Reply<"AddToBlocklist">} */
export const block = (entries) => call("POST", `${v1}blocklist`, { entries });
/** @type {(entries: string[]) => Reply<"RemoveFromBlocklist">} */
export const unblock = (entries) => call("DELETE", `${v1}blocklist`, { entries });
/** @type {(name: string) => string} */
const feedPath = (name) => `${v1}blocklist/feeds/${encodeURIComponent(name)}`;
/** @type {() => Reply<"ListFeeds">} */
export const listFeeds = () => call("GET", `${v1}blocklist/feeds`);
/** @type {(feed: Sent<"CreateFeed">) => Reply<"CreateFeed">} */
export const createFeed = (feed) => call("POST", `${v1}blocklist/feeds`, feed);
/** @type {(name: string, patch: Sent<"UpdateFeed">) => Reply<"UpdateFeed">} */
export const updateFeed = (name, patch) => call("PATCH", feedPath(name), patch);
/** @type {(name: string) => Reply<"DeleteFeed">} */
export const deleteFeed = (name) => call("DELETE", feedPath(name), undefined, { isLong: true });

/** @type {(query: Query) => Reply<"ListAudit">} */
export const listAudit = (query) => call("GET", address(`${v1}audit`, query));
/** @type {() => Reply<"GetSettings">} */
export const getSettings = () => call("GET", `${v1}settings`);
/** @type {(patch: Sent<"UpdateSettings">) => Reply<"UpdateSettings">} */
export const updateSettings = (patch) => call("PATCH", `${v1}settings`, patch);
/** @type {() => string} */
export const backupAddress = () => inAccount(`${v1}backup`);
/** @type {() => Reply<"GetCluster">} */
export const getCluster = () => call("GET", `${v1}cluster`);
