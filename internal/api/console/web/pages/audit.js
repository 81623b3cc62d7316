import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { dateTime, number } from "../lib/format.js";
import { listCard } from "../lib/lists.js";
import { badge, emptyState, heading, table } from "../lib/widgets.js";

const shownWords = 10;

/** @param {View} view */
export function auditPage({ signal }) {
  /** @param {AuditEvent} event */
  const cells = (event) => [
    badge(event.action, "accent"),
    h("div", "lines", targetOf(event), h("code", "muted", event.detail)),
    h("div", "lines", h("bdi", "", event.key || "Skiff"), h("span", "hint", event.account)),
    h("time", { dateTime: event.time, title: event.time }, dateTime(event.time)),
  ];
  return [
    heading("Audit trail", "Who changed what, newest first."),
    listCard({
      things: "events",
      load: (query) => api.listAudit(query).then((page) => [page.events, page.next_cursor]),
      render: (/** @type {AuditEvent[]} */ events) =>
        table(["Action", "What", "Who", "When"], events, cells, ({ time, action, target }) => `${time} ${action} ${target.slice(0, 100)}`),
      empty: () => emptyState("history", "Nothing has been changed yet", "Edits, takedowns and changes to people, keys and settings appear here."),
      signal,
    }),
  ];
}

/**
 * A change of the blocklist can name thousands of entries.
 * @param {AuditEvent} event
 */
function targetOf({ target }) {
  const words = target.split(" ");
  if (words.length <= shownWords) return h("bdi", "strong", target);
  const rest = words.slice(shownWords);
  return h("div", "",
    h("bdi", "strong", words.slice(0, shownWords).join(" ")),
    h("details", "", h("summary", "", `${number(rest.length)} more`), rest.join(" ")));
}
