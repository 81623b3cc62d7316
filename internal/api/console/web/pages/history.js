import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { dateTime } from "../lib/format.js";
import { pagedList } from "../lib/lists.js";
import { table } from "../lib/widgets.js";
import { whenText } from "./rules.js";

/** @type {Record<Revision["action"], string>} */
const actions = { create: "Created", change: "Changed", delete: "Moved to the bin", restore: "Restored" };

/** @type {(text: string) => string} */
const yesOrNo = (text) => (text === "true" ? "yes" : "no");

/** @type {Record<string, {label: string, show?: (text: string) => string}>} */
const changeable = {
  long_url: { label: "Destination" },
  rules: { label: "Rules", show: (text) => JSON.parse(text).map((/** @type {Rule} */ rule) => `${whenText(rule)}: ${rule.long_url}`).join("; ") },
  title: { label: "Title" },
  tags: { label: "Tags", show: (text) => JSON.parse(text).join(", ") },
  disabled: { label: "Disabled", show: yesOrNo },
  moderation: { label: "Moderation" },
  starts_at: { label: "Starts", show: dateTime },
  expires_at: { label: "Expires", show: dateTime },
  forward_query: { label: "Passes the query on", show: yesOrNo },
  password: { label: "Password" },
  max_clicks: { label: "Click limit" },
  account: { label: "Account" },
};

/** @param {Revision["changes"][number]} change */
function changeLine({ field, from, to }) {
  const { label, show = String } = changeable[field] ?? { label: field };
  /** @param {string} text */
  const value = (text) => h("bdi", "", text ? show(text) : "none");
  return h("span", "", h("span", "strong", `${label} `), h("span", "muted", value(from), " → "), value(to));
}

/**
 * Lists who changed a link, and what.
 * @param {LinkName} link
 * @param {AbortSignal} signal
 */
export function historyCard(link, signal) {
  /** @param {Revision} revision */
  const cells = (revision) => [
    revision.changes.length > 0 ? h("div", "lines", ...revision.changes.map(changeLine)) : actions[revision.action],
    h("div", "lines", h("bdi", "", revision.by || "Unnamed"), h("span", "hint", revision.account)),
    h("time", { dateTime: revision.time, title: revision.time }, dateTime(revision.time)),
  ];
  const list = pagedList({
    name: "history",
    load: (paging) => api.linkHistory(link, paging).then((page) => [page.revisions, page.next_cursor]),
    render: (/** @type {Revision[]} */ revisions) => table(["What", "Who", "When"], revisions, cells),
    empty: () => h("p", "hint aside", "Nothing is known of it."),
    signal,
    pageItems: 10,
  });
  return h("section", "card flush", h("div", "card-head", h("h2", "", "History")), list.element);
}
