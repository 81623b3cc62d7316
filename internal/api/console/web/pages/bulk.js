// Choosing rows of the list, and changing them together.
import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { saveCSV } from "../lib/download.js";
import { count, number, splitTags, withoutScheme } from "../lib/format.js";
import { input } from "../lib/forms.js";
import { Refusal, refusal } from "../lib/http.js";
import { paint } from "../lib/paint.js";
import { mayChange, runsCluster } from "../lib/rights.js";
import { toast } from "../lib/toast.js";
import { button } from "../lib/widgets.js";
import { tagsAfter, unlessDeleted } from "./link-actions.js";
import { rememberedRedirect } from "./link-parts.js";
import { askWhereTo } from "./move.js";
import { tagsField } from "./tag-picker.js";

/** @typedef {(link: Link) => Promise<Patch | undefined>} Change returns what undoes it, unless the link needed none */

const callsAtOnce = 4;

/**
 * @param {Identity} me
 * @param {() => void} repaint has the list offer its links again
 */
export function bulkSelection(me, repaint) {
  /** @type {Set<string>} */
  const picked = new Set();
  /** @type {Link[]} */
  let shown = [];
  let progress = "";
  const bar = h("section", { className: "bulk", ariaLabel: "Selected links", hidden: true });
  const all = h("input", { type: "checkbox", ariaLabel: "Select all shown", onchange: () => pick(shown, all.checked) });
  const selected = () => shown.filter((link) => picked.has(link.short_url));

  /** @type {(links: Link[], isPicked: boolean) => void} */
  function pick(links, isPicked) {
    for (const link of links) picked[isPicked ? "add" : "delete"](link.short_url);
    repaint();
  }

  /**
   * @param {string} done
   * @param {Link[]} links
   * @param {Change} change
   */
  async function changeAll(done, links, change) {
    /** @type {Map<Link, Patch>} */
    const undoing = new Map();
    let finished = 0;
    const failed = await forEachLink(links, async (link) => {
      const undo = await unlessDeleted(link, change(link));
      if (undo) undoing.set(link, undo);
      progress = `${number(++finished)} of ${number(links.length)}`;
      showBar();
    });
    progress = "";
    // What failed stays selected, for another try.
    pick(links.filter((link) => !failed.links.includes(link)), false);
    async function undo() {
      const { refused } = await forEachLink([...undoing.keys()], (link) => api.updateLink(link, undoing.get(link) ?? {}));
      if (refused) throw refused;
    }
    const message = `${done} ${count(links.length - failed.links.length, "link")}`;
    const isRemembered = done === "Disabled" && links.some(rememberedRedirect);
    const caveats = [
      failed.refused && `${number(failed.links.length)} could not be changed, and stay selected. ${failed.refused.message}`,
      isRemembered && "Browsers that have followed a 301 or 308 may keep going to its destination for a day.",
    ].filter(Boolean);
    toast(caveats.length > 0 ? `${message}. ${caveats.join(" ")}` : message, caveats.length > 0 ? "warning" : "good", undoing.size > 0 ? undo : undefined);
  }

  /** @param {boolean} disabled */
  const switchAll = (disabled) => changeAll(disabled ? "Disabled" : "Enabled", selected(), async (link) => {
    await api.updateLink(link, { disabled });
    return link.disabled === disabled ? undefined : { disabled: link.disabled };
  });

  async function tagAll() {
    const links = selected();
    const wish = await askForTags(links);
    if (!wish) return;
    await changeAll("Changed the tags of", links, async (link) => {
      const { before, after } = await tagsAfter(link, wish.added, wish.removed);
      await api.updateLink(link, { tags: after });
      return { tags: before };
    });
  }

  async function moveAll() {
    const links = selected();
    const account = await askWhereTo(`Move ${count(links.length, "link")}`, links[0]?.account ?? "", async (name) => name);
    if (!account) return;
    await changeAll("Moved", links, (link) => api.updateLink(link, { account }).then(() => ({ account: link.account })));
  }

  function showBar() {
    const links = selected();
    const writes = links.some((link) => mayChange(me, link));
    const small = { className: "small" };
    all.checked = links.length > 0 && links.length === shown.length;
    all.indeterminate = links.length > 0 && !all.checked;
    bar.hidden = links.length === 0 && !progress;
    paint(bar,
      h("strong", { role: "status" }, progress || `${number(links.length)} selected`),
      h("div", "actions",
        writes && button("Tag", tagAll, { icon: "tag", ...small }),
        writes && button("Disable", () => switchAll(true), { icon: "pause", ...small }),
        writes && button("Enable", () => switchAll(false), { icon: "play", ...small }),
        runsCluster(me) && button("Move", moveAll, { icon: "leave", ...small }),
        button("Export", () => exportLinks(selected()), { icon: "download", ...small })),
      button("Select none", () => pick(shown, false), { icon: "close", className: "quiet square" }));
  }

  return {
    all: h("label", "select", all),
    bar,
    /**
     * Only what is on the screen can be selected.
     * @param {Link[]} links
     */
    offer(links) {
      shown = links;
      const stillShown = selected();
      picked.clear();
      stillShown.forEach((link) => picked.add(link.short_url));
      showBar();
    },
    /** @param {Link} link */
    checkbox(link) {
      const checked = picked.has(link.short_url);
      const ariaLabel = `Select ${withoutScheme(link.short_url)}`;
      return h("label", "select", h("input", { type: "checkbox", ariaLabel, checked, onchange: () => pick([link], !checked) }));
    },
  };
}

/**
 * Works on links, a few at a time, and returns those that failed with the last refusal. An outage stops it.
 * @param {Link[]} links
 * @param {(link: Link) => Promise<unknown>} work
 */
async function forEachLink(links, work) {
  const waiting = [...links];
  /** @type {{links: Link[], refused?: Refusal}} */
  const failed = { links: [] };
  async function worker() {
    for (let link; (link = waiting.shift()); ) {
      try {
        await work(link);
      } catch (error) {
        failed.refused = refusal(error);
        failed.links.push(link, ...(failed.refused.passing ? waiting.splice(0) : []));
      }
    }
  }
  await Promise.all(Array.from({ length: callsAtOnce }, worker));
  return failed;
}

/** @param {Link[]} links */
function askForTags(links) {
  const [added, removed] = [input({ name: "added" }), input({ name: "removed" })];
  const account = links[0]?.account;
  return ask({
    title: `Tag ${count(links.length, "link")}`,
    content: [tagsField("Add these tags", added, account), tagsField("Take these off", removed, account), h("p", "", "Their other tags stay.")],
    verb: "Save",
    async submit() {
      const wish = { added: splitTags(added.value), removed: splitTags(removed.value) };
      if (wish.added.length + wish.removed.length === 0) throw new Refusal("invalid_request", "name a tag to add or to take off");
      return wish;
    },
    blame: () => added,
  });
}

/**
 * The columns that restrict a link are there so that an import of the file does not open it. That disables one with a password.
 * @type {Record<string, (link: Link) => string | number | boolean | null>}
 */
const exported = {
  code: (link) => link.code,
  short_url: (link) => link.short_url,
  long_url: (link) => link.long_url,
  title: (link) => link.title,
  tags: (link) => JSON.stringify(link.tags),
  created_at: (link) => link.created_at,
  clicks_total: (link) => link.clicks_total,
  starts_at: (link) => link.starts_at,
  expires_at: (link) => link.expires_at,
  disabled: (link) => link.disabled || link.status === "blocked",
  max_clicks: (link) => link.max_clicks,
  clicks_used: (link) => link.clicks_used,
  has_password: (link) => link.has_password,
  rules: (link) => (link.rules.length > 0 ? JSON.stringify(link.rules) : ""),
};

/** @param {Link[]} links */
function exportLinks(links) {
  const rows = links.map((link) => Object.values(exported).map((cell) => String(cell(link) ?? "")));
  saveCSV("selected-links.csv", [Object.keys(exported), ...rows]);
}
