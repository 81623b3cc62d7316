import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { address } from "../lib/http.js";
import { icon } from "../lib/icons.js";
import { listCard } from "../lib/lists.js";
import { live } from "../lib/live.js";
import { backLink, backTo, chosen } from "../lib/place.js";
import { hasRole, runsCluster } from "../lib/rights.js";
import { button, emptyState, heading, table } from "../lib/widgets.js";
import { dashboard } from "./overview.js";
import { moveTag, removeTag, renameTag, switchTag } from "./tag-changes.js";

/** @type {(tag: string, account: string) => string} */
export const tagAddress = (tag, account) => address(`#/tags/${encodeURIComponent(tag)}`, { account });

/** @param {View} view */
export function tagsPage({ me, signal }) {
  const account = chosen("account");
  /** @param {Tag} tag */
  const cells = (tag) => [
    h("a", { href: tagAddress(tag.name, account) }, h("bdi", "strong", tag.name)),
    h("a", { href: address("#/links", { account, tag: tag.name }), ariaLabel: `${count(tag.links, "link")} with ${tag.name}` }, number(tag.links)),
    number(tag.clicks),
    hasRole(me, "editor") && h("div", "actions",
      button("Rename", () => renameTag(account, tag), { className: "small", about: tag.name }),
      button("Remove", () => removeTag(account, tag), { className: "small risky", about: tag.name })),
  ];
  return [
    heading(account ? `Tags of ${account}` : "Tags", "A tag gathers the links of a campaign. It is the same in any letter case."),
    listCard({
      things: "tags",
      load: (query) => api.listTags({ account, ...query }).then((page) => [page.tags, page.next_cursor]),
      render: (/** @type {Tag[]} */ tags) => table(["Tag", "Links", "Clicks", ""], tags, cells, (tag) => tag.name),
      empty: () => emptyState("tag", "No link has a tag", "Give links one when you make or edit them, and they have statistics together."),
      signal,
    }),
  ];
}

/** @param {View} view */
export function tagPage(view) {
  const { me, subject: name, signal } = view;
  const account = chosen("account");

  /** @returns {Promise<Tag>} */
  async function load() {
    for (let cursor = ""; ; ) {
      const page = await api.listTags({ account, q: name, cursor, limit: "1000" });
      const found = page.tags.find((tag) => tag.name.toLowerCase() === name.toLowerCase());
      if (found || !page.next_cursor) return found ?? { name, links: 0, clicks: 0 };
      cursor = page.next_cursor;
    }
  }
  /** @param {string} to */
  const leave = (to) => signal.aborted || location.replace(to);
  /** @param {Tag} tag */
  const actions = (tag) => [
    button("Rename", () => renameTag(account, tag).then((to) => to && leave(tagAddress(to, account))), { icon: "edit" }),
    button("Disable all", () => switchTag(account, tag, true), { icon: "pause" }),
    button("Enable all", () => switchTag(account, tag, false), { icon: "play" }),
    runsCluster(me) && button("Move", () => moveTag(account || me.account, tag), { icon: "leave" }),
    button("Remove", () => removeTag(account, tag).then((isGone) => isGone && leave(backTo("tags"))), { icon: "trash", className: "risky" }),
  ];
  const head = live(load, signal, (tag) => [
    heading(h("span", "name", icon("tag"), h("bdi", "", tag.name)), `${count(tag.links, "link has", "links have")} this tag now.`,
      ...(hasRole(me, "editor") && tag.links > 0 ? actions(tag) : [])),
  ]);
  const { sections } = dashboard(view, () => ({ account, tag: name, domain: "" }), () => []);
  return [backLink("Tags", "tags"), head.element, ...sections];
}
