// The first page: a link to shorten, and how the account's links are doing.
import * as api from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { address } from "../lib/http.js";
import { live } from "../lib/live.js";
import { choose, chosen } from "../lib/place.js";
import { heading, linkButton } from "../lib/widgets.js";
import { accountSelect, domainSelect } from "./choices.js";
import { createCard } from "./create.js";
import { linkRow } from "./link-parts.js";
import { noLinksYet } from "./links.js";
import { groupReport } from "./statistics.js";
import { tagFilter } from "./tag-picker.js";

/** @typedef {{account: string, tag: string, domain: string}} Scope */

/** @param {View} view */
export function overviewPage(view) {
  const { me, signal } = view;
  /** @returns {Scope} */
  const scope = () => ({ account: chosen("account"), tag: chosen("tag"), domain: chosen("domain") });
  const body = h("div", "stack");
  const newcomer = h("div");
  const board = () => {
    const { follow, sections } = dashboard(view, scope, () => scopeControls(view, () => follow()));
    fill(body, ...sections);
  };

  // Someone who has no link yet gets the form alone.
  if (Object.values(scope()).some(Boolean)) {
    board();
  } else {
    const waiting = new AbortController();
    const first = live(() => api.listLinks({ limit: "1" }), AbortSignal.any([signal, waiting.signal]), ({ links }) => {
      if (links.length === 0) return [h("section", "card", noLinksYet(me, ""))];
      waiting.abort();
      newcomer.remove();
      board();
      return [];
    });
    fill(newcomer, first.element);
  }
  return [heading("Overview", null), !me.read_only && createCard(view), newcomer.hasChildNodes() && newcomer, body];
}

/**
 * @param {View} view
 * @param {() => void} changed
 */
function scopeControls({ me, signal }, changed) {
  /** @param {Record<string, string>} choices */
  function narrow(choices) {
    choose(choices);
    changed();
  }
  const domain = domainSelect(signal, { none: "Any domain", value: chosen("domain") });
  domain.ariaLabel = "Domain of the statistics";
  domain.onchange = () => narrow({ domain: domain.value });
  const account = me.admin && accountSelect(signal, chosen("account") || me.account, [["*", "Every account"]]);
  if (account) {
    account.ariaLabel = "Account";
    account.onchange = () => narrow({ account: account.value === me.account ? "" : account.value });
  }
  return [tagFilter((tag) => narrow({ tag })), domain, account];
}

/**
 * Returns the statistics of some links, and the newest of them.
 * @param {View} view
 * @param {() => Scope} scope
 * @param {() => Child[]} controls
 */
export function dashboard(view, scope, controls) {
  const report = groupReport(view.signal, scope, controls());
  /** @param {Scope} asked */
  const newestOf = (asked) => async () => ({ asked, ...(await api.listLinks({ ...asked, limit: "5" })) });
  const newest = live(newestOf(scope()), view.signal, ({ asked, links }) => [
    h("div", "card-head", h("h2", "", "Newest links"), linkButton("All links", address("#/links", asked), undefined, "small")),
    links.length > 0
      ? h("ul", "links", ...links.map((link) => linkRow(view.me, link, { account: asked.account })))
      : h("p", "hint aside", "There are none."),
  ]);
  function follow() {
    report.follow();
    newest.follow(newestOf(scope()));
  }
  return { follow, sections: [...report.sections, h("section", { className: "card flush", ariaLabel: "Newest links" }, newest.element)] };
}
