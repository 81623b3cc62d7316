// The lists of others that the blocklist follows.
import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { count, duration, number, secondsPerHour, splitWords } from "../lib/format.js";
import { changes, exactInput, field, input } from "../lib/forms.js";
import { live } from "../lib/live.js";
import { badge, button, table, timeAgo } from "../lib/widgets.js";
import { inScreenWords } from "../lib/words.js";

/** @type {Record<Feed["status"], [string, Tone]>} */
const feedStatuses = {
  pending: ["Not fetched yet", "neutral"],
  current: ["Current", "good"],
  held: ["Held back", "warning"],
  failing: ["Failing", "danger"],
  leaving: ["Being removed", "neutral"],
};

/**
 * @param {boolean} writes
 * @param {AbortSignal} signal
 */
export function feedsCard(writes, signal) {
  /** @param {Feed} feed */
  const cells = (feed) => [
    h("div", "lines", h("span", "strong", feed.name), h("span", "hint", `${feed.host}, every ${duration(feed.interval_seconds).replace(/^1 /, "")}`)),
    h("div", "lines",
      h("span", "name", badge(...feedStatuses[feed.status]), feed.checked_at && timeAgo(feed.checked_at)),
      feed.problem && h("span", "hint", inScreenWords(feed.problem))),
    number(feed.entries),
    writes && h("div", "actions",
      feed.status === "held" && button("Review", () => review(feed), { className: "small primary", about: feed.name }),
      button("Edit", () => askForFeed(feed), { className: "small", about: feed.name }),
      button("Remove", () => remove(feed), { className: "small risky", about: feed.name })),
  ];
  const list = live(api.listFeeds, signal, ({ feeds }) => [
    feeds.length > 0
      ? table(["Feed", "State", "Entries", ""], feeds, cells, (feed) => feed.name)
      : h("p", "hint aside", "The cluster can fetch a published list on a schedule, and block what is on it."),
  ], { maxAgeMs: 5000 });
  return h("section", "card flush",
    h("div", "card-head", h("h2", "", "Feeds"), writes && button("Follow a feed", () => askForFeed(), { icon: "plus" })),
    list.element);
}

/** @param {Feed} [feed] absent for a new one */
function askForFeed(feed) {
  const name = exactInput({ name: "name", required: true, readOnly: Boolean(feed), value: feed?.name ?? "" });
  const url = exactInput({ name: "url", inputMode: "url", required: !feed, placeholder: feed ? "Unchanged" : "https://lists.example/malware.txt" });
  const interval = String((feed?.interval_seconds ?? secondsPerHour) / secondsPerHour);
  const hours = input({ name: "interval_seconds", type: "number", min: "0", step: "any", required: true, value: interval });
  const most = input({ name: "max_stopped_links", type: "number", min: "0", required: true, value: String(feed?.max_stopped_links ?? 10) });
  const except = exactInput({ name: "except", value: feed?.except.join(", ") ?? "" });
  const read = () => ({
    url: url.value.trim(),
    interval_seconds: Math.round(Number(hours.value) * secondsPerHour),
    max_stopped_links: Number(most.value),
    except: splitWords(except.value),
  });
  const before = read();
  return ask({
    title: feed ? `Edit ${feed.name}` : "Follow a feed",
    content: [
      field("Name", name),
      field("URL", url),
      h("div", "fields", field("Hours between fetches", hours), field("Most links that an update may stop", most, { hint: "A larger one waits for you" })),
      field("Never block", except, { hint: "Entries of the feed to leave out, with commas" }),
    ],
    verb: feed ? "Save" : "Follow",
    submit: () => (feed ? api.updateFeed(feed.name, changes(before, read())) : api.createFeed({ name: name.value.trim(), ...read() })),
    blame: (refused) => ({ invalid_url: url, conflict: name })[refused.reason],
  });
}

/** @param {Feed} feed */
const review = (feed) =>
  ask({
    title: `Accept the update of ${feed.name}?`,
    content: [
      h("p", "", `It would stop ${count(feed.held_links, "working link")}, by these entries. To leave one out, edit the feed.`),
      h("ul", "lines", ...feed.held_entries.map((entry) => h("li", "", h("code", "", entry)))),
    ],
    verb: "Accept",
    dangerous: true,
    submit: () => api.updateFeed(feed.name, { accept: true }),
  });

/** @param {Feed} feed */
const remove = (feed) =>
  ask({
    title: `Remove ${feed.name}?`,
    content: [h("p", "", `Its ${count(feed.entries, "entry is", "entries are")} unblocked, except what an admin or another feed also blocks.`)],
    verb: "Remove",
    dangerous: true,
    submit: () => api.deleteFeed(feed.name),
  });
