// What the pages that show a link have in common.
import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { withoutScheme } from "../lib/format.js";
import { changes, checkField, exactInput, field, input } from "../lib/forms.js";
import { address } from "../lib/http.js";
import { toast } from "../lib/toast.js";
import { badge, button } from "../lib/widgets.js";
import { linkOptions } from "./link-options.js";
import { rulesEditor } from "./rules.js";

/** @type {Record<Status, {label: string, tone: Tone, meaning: string}>} */
export const statuses = {
  active: { label: "Active", tone: "good", meaning: "" },
  scheduled: { label: "Scheduled", tone: "accent", meaning: "This link has not started. Until it does, visitors are told that it does not exist." },
  disabled: { label: "Disabled", tone: "neutral", meaning: "This link is switched off. Visitors are told that it is no longer available." },
  expired: { label: "Expired", tone: "neutral", meaning: "This link has expired. A later expiry brings it back." },
  exhausted: { label: "Used up", tone: "neutral", meaning: "This link has reached its click limit. A higher limit brings it back." },
  flagged: { label: "Flagged", tone: "warning", meaning: "An admin flagged this link. Visitors see a warning before they go on." },
  blocked: { label: "Blocked", tone: "danger", meaning: "An admin took this link down, blocked its destination or suspended its account." },
};

/** @param {Link} link */
export const statusBadge = (link) => badge(statuses[link.status].label, statuses[link.status].tone);

/** @param {LinkName} link */
export const linkAddress = (link) => address(`#/links/${encodeURIComponent(link.code)}`, { domain: link.domain });

/**
 * Shows a short link with the weight on its code.
 * @param {Link} link
 */
export const shortName = (link) => h("span", "short", h("span", "host", frontOf(link)), h("bdi", "", link.code));

/**
 * Returns what stands before the code in a short URL: the host, and the base URL's path if it has one.
 * @param {Link} link
 */
function frontOf(link) {
  const segments = withoutScheme(link.short_url).split("/");
  return `${segments.slice(0, -link.code.split("/").length).join("/")}/`;
}

/**
 * Shows as much of a link's title and destination as fits on a line.
 * @param {Link} link
 */
export const summaryLine = (link) =>
  h("span", { className: "destination", title: link.long_url }, link.title && h("bdi", "title", link.title), h("span", "", withoutScheme(link.long_url)));

/**
 * @param {string} url
 * @param {Child} text
 */
export const outsideLink = (url, text = url) => h("a", { href: url, target: "_blank", rel: "noreferrer" }, text);

/**
 * @param {Link} link
 * @param {Query} filters those to keep when a tag is chosen
 */
export const tagLinks = (link, filters) =>
  (link.tags ?? []).map((tag) => h("a", { className: "chip", href: address("#/links", { ...filters, tag }) }, h("bdi", "", tag)));

/**
 * Returns the buttons that edit, switch and delete a link.
 * @param {Link} link
 * @param {(changed: Link | null) => void} report gets null once it is deleted
 */
export function linkActions(link, report, className = "") {
  const about = withoutScheme(link.short_url);
  /** @type {(change: (link: Link) => Promise<Link | null | undefined>, outcome: string) => () => Promise<void>} */
  const action = (change, outcome) => async () => {
    const changed = await change(link);
    if (changed === undefined) return;
    toast(`${outcome} ${about}`);
    report(changed);
  };
  const toggle = () => api.updateLink(link, { disabled: !link.disabled });
  return [
    button("Edit", action(edit, "Saved"), { icon: "edit", className, about }),
    link.disabled
      ? button("Enable", action(toggle, "Enabled"), { icon: "play", className, about })
      : button("Disable", action(toggle, "Disabled"), { icon: "pause", className, about }),
    button("Delete", action(remove, "Deleted"), { icon: "trash", className: `${className} risky`, about }),
  ];
}

/** @param {Link} link */
function edit(link) {
  const options = linkOptions(link);
  const url = exactInput({ name: "long_url", inputMode: "url", required: true, value: link.long_url });
  const rules = rulesEditor(link.rules);
  const read = () => ({ ...options.read(), long_url: url.value.trim(), rules: rules.read() });
  const before = read();
  const dropPassword = input({ name: "drop_password" });
  return ask({
    title: `Edit ${withoutScheme(link.short_url)}`,
    content: [
      link.editable
        ? field("Destination", url, { hint: "Copies that are in print follow it at once" })
        : h("p", "", "This link is fixed: where it leads never changes. For another destination, make a new link."),
      h("div", "fields", ...options.fields, link.has_password && checkField("Remove the password", dropPassword), link.editable && rules.element),
    ],
    verb: "Save",
    submit: () => api.updateLink(link, { ...(dropPassword.checked && { password: "" }), ...changes(before, read()) }),
    blame: (refused) => rules.blame(refused) ?? (refused.reason === "invalid_url" ? url : options.blame(refused)),
  });
}

/** @param {Link} link */
function remove(link) {
  const permanent = input({ name: "permanent" });
  return ask({
    title: `Delete ${withoutScheme(link.short_url)}?`,
    content: [
      h("p", "", "Visitors will be told that the link is gone. You can restore it from the bin for 30 days. ",
        h("strong", "", "Its code is never given to another link.")),
      checkField("Skip the bin", permanent, "Then nobody can restore it"),
    ],
    verb: "Delete",
    dangerous: true,
    submit: () => api.deleteLink(link, permanent.checked),
  });
}
