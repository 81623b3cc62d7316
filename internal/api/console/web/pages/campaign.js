// The statistics of an account, a tag or a domain.
import * as api from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { checkField, field, input, select } from "../lib/forms.js";
import { address, refusal } from "../lib/http.js";
import { managesTeam } from "../lib/rights.js";
import { toast } from "../lib/toast.js";
import { heading, table, tile } from "../lib/widgets.js";
import { shortName, summaryLine } from "./link-parts.js";
import { clickReport, csvLink, sum } from "./statistics.js";

/** @typedef {{account: string, tag: string, domain: string}} Scope */

/** @param {View} view */
export async function campaignPage({ me, query }) {
  const scope = { account: query.get("account") ?? "", tag: query.get("tag") ?? "", domain: query.get("domain") ?? "" };
  const account = scope.account || me.account;
  const manages = account !== "*" && managesTeam(me, account);
  const [filters, visitors] = await Promise.all([filterBar(me, scope), manages && visitorsSwitch(account)]);
  const tiles = h("dl", "tiles");
  const top = topCard(scope);
  const { sections } = clickReport({
    load: (span) => api.getGroupStats({ ...scope, ...span }),
    csvAddress: (span) => api.groupStatsAddress({ ...scope, ...span }),
    show(stats, span) {
      const lastWeek = stats.last_7_days.reduce((total, clicks) => total + clicks, 0);
      fill(tiles,
        tile("All clicks", number(stats.clicks)), tile("Last 7 days", number(lastWeek)),
        tile("In the chart", number(sum(stats.series))), tile("Bots, not counted", number(stats.bot_clicks)));
      top.load(span);
    },
  });
  const whose = account === "*" ? "every account" : account;
  const summary = scope.tag ? `The links of ${whose} that have this tag now.` : `The links of ${whose}.`;
  const title = scope.tag ? h("bdi", "", `Statistics of ${scope.tag}`) : "Statistics";
  return [heading(title, summary), filters, tiles, ...sections, top.element, visitors];
}

/**
 * @param {Identity} me
 * @param {Scope} scope
 */
async function filterBar(me, scope) {
  const [{ domains }, { accounts }] = await Promise.all([api.listDomains(), me.admin ? api.listAccounts() : { accounts: [] }]);
  const knownTags = h("datalist", { id: "known-tags" });
  // They are only suggestions, so the page neither waits for them nor fails with them.
  if (scope.account !== "*") {
    api.listTags(scope.account, "").then(({ tags }) => fill(knownTags, ...tags.map(({ name }) => h("option", { value: name }))), refusal);
  }
  /** @type {(name: string) => [string, string]} */
  const choice = (name) => [name, name];
  const tag = input({ name: "tag", value: scope.tag, placeholder: "Any" });
  tag.setAttribute("list", "known-tags");
  const domain = select("domain", [["", "Any"], ...domains.map(({ name }) => choice(name))], scope.domain);
  const account = select("account", [["*", "Every account"], ...accounts.map(({ name }) => choice(name))], scope.account || me.account);
  const onchange = () => {
    location.hash = address("/statistics", { account: me.admin ? account.value : "", tag: tag.value.trim(), domain: domain.value });
  };
  return h("div", { className: "scope", onchange },
    field("Tag", tag),
    knownTags,
    domains.length > 1 && field("Domain", domain),
    me.admin && field("Account", account));
}

/** @param {Scope} scope */
function topCard(scope) {
  const list = h("div");
  const download = csvLink("the most clicked links");
  let latest = {};
  /** @param {Query} span */
  async function load({ from = "", tz = "" }) {
    const query = (latest = { ...scope, from, tz });
    download.href = api.topAddress({ ...query, limit: "100" });
    let content;
    try {
      const { links } = await api.topLinks(query);
      const rows = links.map((link) => [h("div", "lines", shortName(link), summaryLine(link)), number(link.clicks_in_span ?? 0)]);
      content = rows.length > 0 ? table(["Link", "Clicks"], rows).element : h("p", "hint", "No clicks in this span.");
    } catch (error) {
      content = h("p", { className: "error", role: "alert" }, refusal(error).message);
    }
    if (query === latest) fill(list, content);
  }
  const head = h("div", "card-head", h("h2", "", "Most clicked"), download);
  return { load, element: h("section", { className: "card flush ranking", ariaLabel: "Most clicked" }, head, list) };
}

/** @param {string} account */
async function visitorsSwitch(account) {
  const control = input({ name: "count_visitors", checked: (await api.getAccount(account)).count_visitors });
  control.onchange = async () => {
    try {
      await api.updateAccount(account, { count_visitors: control.checked });
      toast(control.checked ? "Visitors are counted from now on" : "Visitors are no longer counted");
    } catch (error) {
      control.checked = !control.checked;
      toast(refusal(error).message, "danger");
    }
  };
  const hint = "An estimate for each day, from a hash of address and browser whose key changes daily. No address is stored.";
  return h("section", "card", checkField("Count visitors", control, hint));
}
