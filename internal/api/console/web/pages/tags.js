import * as api from "../lib/api.js";
import { ask, refreshing } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { field, input } from "../lib/forms.js";
import { address } from "../lib/http.js";
import { hasRole } from "../lib/rights.js";
import { toast } from "../lib/toast.js";
import { button, emptyState, heading, paged, table } from "../lib/widgets.js";

/** @param {View} view */
export function tagsPage({ me, query, signal }) {
  const account = query.get("account") ?? "";
  const card = h("section", { className: "card flush", tabIndex: -1 });
  const thenReload = refreshing(async () => {
    reload();
    card.focus();
  });

  function reload() {
    const list = table(["Tag", "Links", "Clicks", ""]);
    /** @type {(page: string, tag: Tag) => {href: string}} */
    const to = (page, tag) => ({ href: address(`#/${page}`, { account, tag: tag.name }) });
    /** @param {Tag} tag */
    const add = (tag) => list.add([
      h("a", to("statistics", tag), h("bdi", "strong", tag.name)),
      h("a", { ...to("links", tag), ariaLabel: `${count(tag.links, "link")} with ${tag.name}` }, number(tag.links)),
      number(tag.clicks),
      hasRole(me, "editor") && h("div", "actions",
        button("Rename", thenReload(() => rename(account, tag)), { className: "small", about: tag.name }),
        button("Remove", thenReload(() => remove(account, tag)), { className: "small risky", about: tag.name })),
    ]);
    /** @type {(cursor: string) => Promise<[Tag[], string | undefined]>} */
    const load = (cursor) => api.listTags(account, cursor).then((page) => [page.tags, page.next_cursor]);
    const empty = emptyState("tag", "No link has a tag", "A tag gathers the links of a campaign, so that they have statistics together.");
    fill(card, paged({ load, element: list.element, add, empty, signal }));
  }
  reload();
  return [heading(account ? `Tags of ${account}` : "Tags", "A tag is the same in any letter case."), card];
}

/** Returns a progress bar, and a way to run a change to many links that fills it. */
function progressBar() {
  const bar = h("progress", { ariaLabel: "Progress" });
  const text = h("span", { className: "hint", role: "status" });
  const element = h("div", { className: "progress", hidden: true }, bar, text);
  /** @param {(cursor: string) => Promise<Progress>} step */
  async function run(step) {
    let changed = 0;
    /** @type {string | undefined} */
    let cursor = "";
    while (cursor !== undefined) {
      const progress = await step(cursor);
      changed += progress.changed;
      cursor = progress.next_cursor;
      const all = changed + (progress.remaining ?? 0);
      Object.assign(bar, { max: all, value: changed });
      fill(text, `${number(changed)} of ${count(all, "link")}. Keep this page open until it is finished.`);
      element.hidden = cursor === undefined;
    }
    toast(`Changed ${count(changed, "link")}`);
    return changed;
  }
  return { element, run };
}

/**
 * @param {string} account
 * @param {Tag} tag
 */
function rename(account, tag) {
  const name = input({ name: "name", value: tag.name, required: true });
  const progress = progressBar();
  return ask({
    title: `Rename ${tag.name}`,
    content: [field("New name", name, { hint: "If another tag has this name, the two are merged, and cannot be parted again." }), progress.element],
    verb: "Rename",
    submit: () => {
      const patch = { name: name.value.trim() };
      return progress.run((cursor) => api.updateTag(account, tag.name, patch, cursor));
    },
    blame: (refused) => (refused.reason === "invalid_request" ? name : undefined),
  });
}

/**
 * @param {string} account
 * @param {Tag} tag
 */
function remove(account, tag) {
  const progress = progressBar();
  return ask({
    title: `Remove ${tag.name}?`,
    content: [h("p", "", `The tag is taken off ${count(tag.links, "link")}. The links keep working, and keep their clicks.`), progress.element],
    verb: "Remove",
    dangerous: true,
    submit: () => progress.run((cursor) => api.removeTag(account, tag.name, cursor)),
  });
}
