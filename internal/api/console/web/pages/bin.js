import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { date, withoutScheme } from "../lib/format.js";
import { listCard } from "../lib/lists.js";
import { chosen } from "../lib/place.js";
import { mayChange } from "../lib/rights.js";
import { toast } from "../lib/toast.js";
import { button, emptyState, heading, table, timeAgo } from "../lib/widgets.js";
import { shortName, statuses, summaryLine } from "./link-parts.js";

/** @param {View} view */
export function binPage({ me, signal }) {
  const account = chosen("account");
  /** @param {DeletedLink} deleted */
  const cells = ({ link, deleted_at, restorable_until }) => [
    h("div", "lines", shortName(link), summaryLine(link)),
    timeAgo(deleted_at),
    date(restorable_until),
    mayChange(me, link) && h("div", "actions",
      button("Restore", () => restore(link), { className: "small", about: withoutScheme(link.short_url) }),
      button("Delete for good", () => purge(link), { className: "small risky", about: withoutScheme(link.short_url) })),
  ];
  return [
    heading(account ? `Bin of ${account}` : "Bin", "A link comes back as it was, with its clicks and its history."),
    listCard({
      things: "deleted links",
      load: (query) => api.listBin({ account, ...query }).then((page) => [page.deleted, page.next_cursor]),
      render: (/** @type {DeletedLink[]} */ rows) => table(["Link", "Deleted", "Kept until", ""], rows, cells, ({ link }) => link.short_url),
      empty: () => emptyState("trash", "The bin is empty", "A deleted link waits here for 30 days."),
      signal,
    }),
  ];
}

/** @param {Link} link */
async function restore(link) {
  const { status } = await api.restoreLink(link);
  const message = `Restored ${withoutScheme(link.short_url)}`;
  if (status === "active") toast(message);
  else toast(`${message}. ${statuses[status].meaning}`, "warning");
}

/** @param {Link} link */
async function purge(link) {
  const deleted = await ask({
    title: `Delete ${withoutScheme(link.short_url)} for good?`,
    content: [h("p", "", "It cannot be restored after this, and ", h("strong", "", "its code can never be used again."))],
    verb: "Delete for good",
    dangerous: true,
    submit: () => api.deleteLink(link, true),
  });
  if (deleted !== undefined) toast(`Deleted ${withoutScheme(link.short_url)}`);
}
