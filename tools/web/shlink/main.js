// Takes Shlink's own SDK through each of its calls, and prints every exchange as JSON for the test that started it.
// The arguments are a node's URL and an admin's key. The cluster has the default domain sk.test, whose links are editable,
// and brand.test.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { ShlinkApiClient } from "@shlinkio/shlink-js-sdk";
import { FetchHttpClient } from "@shlinkio/shlink-js-sdk/fetch";

const [server = "", apiKey = ""] = process.argv.slice(2);

/** @type {{method: string, path: string, status: number, contentType: string, body: string}[]} */
const exchanges = [];

/** @param {RequestInfo | URL} address @param {RequestInit} [options] */
async function recorded(address, options) {
  const response = await fetch(address, options);
  assert.equal(response.headers.get("Access-Control-Allow-Origin"), "*");
  exchanges.push({
    method: options?.method ?? "GET", path: new URL(String(address)).pathname, status: response.status,
    contentType: response.headers.get("Content-Type") ?? "", body: await response.clone().text(),
  });
  return response;
}

const baseUrl = `${server}/-/shlink`;
const shlink = new ShlinkApiClient(new FetchHttpClient(recorded), { baseUrl, apiKey });

/** @param {Promise<unknown>} call @param {number} status @param {string} [kind] the end of one of Shlink's types */
function fails(call, status, kind) {
  return assert.rejects(call, { status, type: kind ? `https://shlink.io/api/error/${kind}` : "about:blank" });
}

/** @param {Parameters<ShlinkApiClient["listShortUrls"]>[0]} query @param {string} want */
async function lists(query, want) {
  const { data } = await shlink.listShortUrls(query);
  assert.equal(data.map(link => link.shortCode).join(" "), want, JSON.stringify(query));
}

/** @param {string} path @param {string} userAgent */
async function visit(path, userAgent) {
  const response = await fetch(`${server}/${path}`, { redirect: "manual", headers: { "User-Agent": userAgent } });
  return response.headers.get("Location");
}

const iPhone = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";
const menu = { shortCode: "menu" };
const jobs = { shortCode: "jobs", domain: "brand.test" };

async function creating() {
  const validUntil = "2099-01-01T00:00:00+00:00";
  const created = await shlink.createShortUrl({
    longUrl: "https://z.test/menu", customSlug: "menu", title: "Lunch", tags: ["food", "print"], validUntil, maxVisits: 100,
  });
  assert.deepEqual([created.shortUrl, created.domain, created.forwardQuery], ["https://sk.test/menu", null, true]);
  assert.deepEqual(created.meta, { validSince: null, validUntil, maxVisits: 100 });
  assert.deepEqual(await shlink.getShortUrl(menu), created);
  await shlink.createShortUrl({ longUrl: "https://a.test/jobs", customSlug: "jobs", domain: "brand.test", tags: ["print"], title: "work" });
  await shlink.createShortUrl({ longUrl: "https://m.test/app", customSlug: "get-app" });
  assert.equal((await shlink.getShortUrl(jobs)).domain, "brand.test");

  const again = { longUrl: "https://a.test/again", findIfExists: true };
  const found = await shlink.createShortUrl(again);
  assert.equal((await shlink.createShortUrl(again)).shortCode, found.shortCode);
  await shlink.deleteShortUrl(found);
  for (const format of ["json", "txt"]) {
    const answer = await recorded(`${baseUrl}/rest/v3/short-urls/shorten?apiKey=${apiKey}&longUrl=a.test&format=${format}`);
    const shortUrl = format === "txt" ? await answer.text() : (await answer.json()).shortUrl;
    await shlink.deleteShortUrl({ shortCode: new URL(shortUrl).pathname.slice(1) });
  }

  await fails(shlink.createShortUrl({ longUrl: "https://b.test/", customSlug: "menu" }), 400, "non-unique-slug");
  await fails(shlink.createShortUrl({ longUrl: "https://b.test/", customSlug: "a b" }), 400, "invalid-data");
  await fails(shlink.createShortUrl({ longUrl: "javascript:alert(1)" }), 400, "invalid-data");
  await fails(shlink.getShortUrl(found), 404, "short-url-not-found");
  await fails(shlink.deleteShortUrl({ shortCode: "jobs" }), 404, "short-url-not-found");
}

async function editing() {
  assert.equal((await shlink.updateShortUrl(menu, { longUrl: "https://z.test/today", maxVisits: null })).meta?.maxVisits, null);
  assert.equal(await visit("menu?table=4", iPhone), "https://z.test/today?table=4");
  const fixed = await shlink.updateShortUrl(jobs, { longUrl: "https://a.test/jobs", title: "Work" });
  assert.deepEqual([fixed.title, fixed.tags], ["Work", ["print"]]);
  await fails(shlink.updateShortUrl(jobs, { longUrl: "https://b.test/" }), 400, "invalid-data");
  await fails(shlink.updateShortUrl({ shortCode: "none" }, { title: "x" }), 404, "short-url-not-found");
}

async function routing() {
  const app = { shortCode: "get-app" };
  /** @type {NonNullable<Parameters<ShlinkApiClient["setShortUrlRedirectRules"]>[1]["redirectRules"]>} */
  const redirectRules = [
    { longUrl: "https://m.test/qr", conditions: [{ type: "query-param", matchKey: "from", matchValue: "a&b c" }] },
    { longUrl: "https://m.test/bare", conditions: [{ type: "valueless-query-param", matchKey: "bare", matchValue: null }] },
    { longUrl: "https://m.test/any", conditions: [{ type: "any-value-query-param", matchKey: "any", matchValue: null }] },
    { longUrl: "https://m.test/de", conditions: [
      { type: "geolocation-country-code", matchKey: null, matchValue: "DE" }, { type: "language", matchKey: null, matchValue: "de-AT" },
    ] },
    { longUrl: "https://m.test/phone", conditions: [{ type: "device", matchKey: null, matchValue: "mobile" }] },
  ];
  await shlink.setShortUrlRedirectRules(app, { redirectRules });
  assert.deepEqual(await shlink.getShortUrlRedirectRules(app), {
    defaultLongUrl: "https://m.test/app", redirectRules: redirectRules.map((rule, i) => ({ ...rule, priority: i + 1 })),
  });
  assert.equal(await visit("get-app", iPhone), "https://m.test/phone");
  assert.match(await visit("get-app?from=a%26b+c", iPhone) ?? "", /^https:..m.test.qr/);
  assert.match(await visit("get-app?bare", "Googlebot") ?? "", /^https:..m.test.bare/);
  assert.match(await visit("get-app?bare=1", "Googlebot") ?? "", /^https:..m.test.app/);
  await fails(shlink.setShortUrlRedirectRules(jobs, { redirectRules }), 400, "invalid-data");
  await fails(shlink.setShortUrlRedirectRules(app, {
    redirectRules: [{ longUrl: "https://m.test/", conditions: [{ type: "ip-address", matchKey: null, matchValue: "192.0.2.1" }] }],
  }), 400, "invalid-data");
  await fails(shlink.getShortUrlRedirectRules({ shortCode: "none" }), 404, "short-url-not-found");
}

async function counting() {
  // The test that started this gives up on it if the clicks never arrive.
  while ((await shlink.getVisitsOverview()).nonOrphanVisits?.total !== 5) await setTimeout(100);
  assert.deepEqual((await shlink.getShortUrl({ shortCode: "get-app" })).visitsSummary, { total: 4, nonBots: 2, bots: 2 });
  await fails(shlink.getShortUrlVisits(menu), 501);
  await fails(shlink.getTagVisits("food"), 501);
  await fails(shlink.getDomainVisits("DEFAULT"), 501);
  await fails(shlink.getOrphanVisits(), 501);
  await fails(shlink.getNonOrphanVisits(), 501);
  await fails(shlink.deleteShortUrlVisits(menu), 501);
  await fails(shlink.deleteOrphanVisits(), 501);
  await fails(shlink.mercureInfo(), 501, "mercure-not-configured");
}

async function listing() {
  await lists({}, "get-app jobs menu");
  await lists({ orderBy: { field: "dateCreated", dir: "ASC" } }, "menu jobs get-app");
  await lists({ orderBy: { field: "shortCode", dir: "DESC" } }, "menu jobs get-app");
  await lists({ orderBy: { field: "longUrl", dir: "ASC" } }, "jobs get-app menu");
  await lists({ orderBy: { field: "title", dir: "DESC" } }, "jobs menu get-app");
  await lists({ orderBy: { field: "visits", dir: "DESC" } }, "get-app menu jobs");
  await lists({ orderBy: { field: "nonBotVisits", dir: "ASC" } }, "jobs menu get-app");
  await lists({ searchTerm: "lunch" }, "menu");
  await lists({ tags: ["food", "PRINT"] }, "jobs menu");
  await lists({ tags: ["food", "print"], tagsMode: "all" }, "menu");
  await lists({ excludeTags: ["food", "print"] }, "get-app");
  await lists({ excludeTags: ["food", "print"], excludeTagsMode: "all" }, "get-app jobs");
  await lists({ domain: "DEFAULT" }, "get-app menu");
  await lists({ startDate: "2099-01-01T00:00:00+01:00" }, "");
  await lists({ endDate: "2001-01-01T00:00:00+01:00" }, "");
  await shlink.updateShortUrl(menu, { maxVisits: 1 });
  await visit("menu", iPhone);
  await fetch(`${server}/menu`, { method: "POST", redirect: "manual", headers: { "User-Agent": iPhone } });
  await lists({ excludeMaxVisitsReached: true, excludePastValidUntil: true }, "get-app jobs");
  const second = await shlink.listShortUrls({ page: "2", itemsPerPage: 2 });
  assert.deepEqual(second.pagination, { currentPage: 2, pagesCount: 2, itemsPerPage: 2, itemsInCurrentPage: 1, totalItems: 3 });
  assert.equal((await shlink.listShortUrls({ itemsPerPage: -1 })).data.length, 3);
}

async function tagging() {
  assert.deepEqual((await shlink.tagsStats()).data.map(tag => [tag.tag, tag.shortUrlsCount]), [["food", 1], ["print", 2]]);
  await fails(shlink.editTag({ oldName: "food", newName: "print" }), 409, "tag-conflict");
  await fails(shlink.editTag({ oldName: "none", newName: "other" }), 404, "tag-not-found");
  await shlink.editTag({ oldName: "food", newName: "Zest" });
  assert.deepEqual((await shlink.listTags()).data, ["print", "Zest"]);
  await shlink.deleteTags(["print", "Zest"]);
  assert.deepEqual((await shlink.listTags()).data, []);
}

async function domains() {
  const lost = "https://a.test/lost";
  const redirects = await shlink.editDomainRedirects({ domain: "brand.test", regular404Redirect: null, invalidShortUrlRedirect: lost });
  assert.deepEqual(redirects, { baseUrlRedirect: null, regular404Redirect: lost, invalidShortUrlRedirect: lost });
  const { data } = await shlink.listDomains();
  assert.deepEqual(data.map(domain => [domain.domain, domain.isDefault]), [["sk.test", true], ["brand.test", false]]);
  assert.deepEqual(data[1]?.redirects, redirects);
  await fails(shlink.editDomainRedirects({ domain: "none.test" }), 400, "invalid-data");
}

assert.equal((await shlink.health()).status, "pass");
for (const part of [creating, editing, routing, counting, listing, tagging, domains]) await part();
console.log(JSON.stringify(exchanges));
