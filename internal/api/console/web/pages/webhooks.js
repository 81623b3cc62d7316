import * as api from "../lib/api.js";
import { showToCopy } from "../lib/copy.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { count, number, sentence } from "../lib/format.js";
import { checkField, exactInput, field, input } from "../lib/forms.js";
import { live } from "../lib/live.js";
import { chosen } from "../lib/place.js";
import { managesTeam } from "../lib/rights.js";
import { toast } from "../lib/toast.js";
import { badge, button, emptyState, heading, notice, table, timeAgo } from "../lib/widgets.js";
import { tagPicker } from "./tag-picker.js";

/** @type {[EventType, string][]} */
const eventTypes = [
  ["link.clicked", "Clicks"], ["link.created", "New links"], ["link.updated", "Edits"], ["link.deleted", "Deletions"], ["link.blocked", "Takedowns"],
];

/** @param {View} view */
export function webhooksPage({ me, signal }) {
  const account = chosen("account") || me.account;
  const writes = managesTeam(me, account);
  /** @param {Webhook} webhook */
  const cells = (webhook) => [
    h("div", "lines", h("bdi", "strong", webhook.url), h("bdi", "muted", subscription(webhook))),
    outcome(webhook.last_delivery),
    h("span", "name", number(webhook.backlog), webhook.dropped > 0 && badge(`${number(webhook.dropped)} dropped`, "danger")),
    writes && h("div", "actions",
      button("Send a test", () => test(webhook), { className: "small", about: webhook.url }),
      button("Delete", () => remove(webhook), { className: "small risky", about: webhook.url })),
  ];
  const list = live(() => api.listWebhooks(account), signal, ({ webhooks }) => [
    webhooks[0]?.silent_nodes && notice("warning", `These figures lack ${webhooks[0].silent_nodes.join(", ")}, which did not answer.`),
    webhooks.length === 0
      ? emptyState("send", "No webhooks yet", "A webhook tells another program of each click, or of each change to a link.")
      : table(["Receiver", "Last delivery", "Backlog", ""], webhooks, cells, ({ id }) => id),
  ], { maxAgeMs: 5000, className: "card flush webhooks" });
  const add = writes && button("New webhook", () => create(account), { icon: "plus", className: "primary" });
  return [heading("Webhooks", `Events of the links of ${account}, signed and delivered at least once.`, add), list.element];
}

/** @param {Webhook} webhook */
function subscription({ types, tag }) {
  const labels = eventTypes.filter(([type]) => types.includes(type)).map(([, label]) => label);
  return labels.join(", ") + (tag ? ` · with the tag ${tag}` : "");
}

/** @param {Delivery | null} delivery */
function outcome(delivery) {
  if (!delivery) return h("span", "muted", "None yet");
  const verdict = delivery.problem ? badge("Failed", "danger") : badge("Delivered", "good");
  const problem = delivery.problem && h("span", "muted", sentence(delivery.problem));
  return h("div", "lines", h("span", "name", verdict, timeAgo(delivery.time)), problem);
}

/** @param {string} account */
async function create(account) {
  const url = exactInput({ name: "url", type: "url", required: true, placeholder: "https://crm.example/skiff" });
  const tag = input({ name: "tag" });
  const boxes = eventTypes.map(([type, label]) => ({ type, label, box: input({ name: type, checked: type === "link.clicked" }) }));
  const chosen = () => boxes.filter(({ box }) => box.checked).map(({ type }) => type);
  const onchange = () => boxes[0]?.box.setCustomValidity(chosen().length === 0 ? "Choose at least one kind of event." : "");
  const made = await ask({
    title: "New webhook",
    verb: "Create",
    content: [
      field("URL", url),
      field("Tag", tag, { hint: "Leave it empty for every link", within: tagPicker(tag, { account: () => account }) }),
      h("div", { className: "kinds", role: "group", ariaLabel: "Events", onchange },
        ...boxes.map(({ label, box }) => checkField(label, box))),
    ],
    submit: () => api.createWebhook(account, { url: url.value.trim(), tag: tag.value.trim(), types: chosen() }),
    blame: (refused) => ({ invalid_url: url, invalid_request: tag })[refused.reason],
  });
  const advice = "It is shown only this once. The receiver checks each event’s signature with it.";
  if (made) await showToCopy("Copy the secret now", advice, "Secret", made.secret ?? "");
}

/** @param {Webhook} webhook */
async function test(webhook) {
  const delivery = await api.testWebhook(webhook);
  toast(delivery.problem ? sentence(delivery.problem) : "The receiver took the test event", delivery.problem ? "danger" : "good");
}

/** @param {Webhook} webhook */
function remove(webhook) {
  const backlog = webhook.backlog > 0 ? ` Its backlog of ${count(webhook.backlog, "event")} is dropped.` : "";
  return ask({
    title: "Delete this webhook?",
    content: [h("p", "", h("bdi", "", webhook.url), ` gets no more events, and its secret is lost.${backlog}`)],
    verb: "Delete",
    dangerous: true,
    submit: () => api.deleteWebhook(webhook).then(() => (toast("Deleted"), true)),
  });
}
