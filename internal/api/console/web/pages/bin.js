import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { date, withoutScheme } from "../lib/format.js";
import { mayChange } from "../lib/rights.js";
import { toast } from "../lib/toast.js";
import { button, emptyState, heading, paged, table, timeAgo } from "../lib/widgets.js";
import { shortName, summaryLine } from "./link-parts.js";

/** @param {View} view */
export function binPage({ me, query, signal }) {
  const account = query.get("account") ?? "";
  const card = h("section", { className: "card flush bin", tabIndex: -1 });

  function reload() {
    const list = table(["Link", "Deleted", "Kept until", ""]);
    /** @param {DeletedLink} deleted */
    function add({ link, deleted_at, restorable_until }) {
      const about = withoutScheme(link.short_url);
      /** @type {(change: (link: Link) => Promise<unknown>, outcome: string) => () => Promise<void>} */
      const action = (change, outcome) => async () => {
        if ((await change(link)) === undefined) return;
        toast(`${outcome} ${about}`);
        const wasLast = !row.nextElementSibling && !row.previousElementSibling;
        row.remove();
        card.focus();
        if (wasLast) reload();
      };
      const row = list.add([
        h("div", "lines", shortName(link), summaryLine(link)),
        timeAgo(deleted_at),
        date(restorable_until),
        mayChange(me, link) && h("div", "actions",
          button("Restore", action(api.restoreLink, "Restored"), { className: "small", about }),
          button("Delete for good", action(purge, "Deleted"), { className: "small risky", about })),
      ]);
      return row;
    }
    /** @type {(cursor: string) => Promise<[DeletedLink[], string | undefined]>} */
    const load = (cursor) => api.listBin(account, cursor).then((page) => [page.deleted, page.next_cursor]);
    const empty = emptyState("trash", "The bin is empty", "A deleted link waits here for 30 days.");
    fill(card, paged({ load, element: list.element, add, empty, signal }));
  }
  reload();
  return [heading(account ? `Bin of ${account}` : "Bin", "A link comes back as it was, with its clicks and its history."), card];
}

/** @param {Link} link */
const purge = (link) =>
  ask({
    title: `Delete ${withoutScheme(link.short_url)} for good?`,
    content: [h("p", "", "It cannot be restored after this, and ", h("strong", "", "its code can never be used again."))],
    verb: "Delete for good",
    dangerous: true,
    submit: () => api.deleteLink(link, true),
  });
