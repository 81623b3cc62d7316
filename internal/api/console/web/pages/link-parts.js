// What the pages that show a link have in common.
import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { withoutScheme } from "../lib/format.js";
import { changes, checkField, input } from "../lib/forms.js";
import { address } from "../lib/http.js";
import { icon } from "../lib/icons.js";
import { toast } from "../lib/toast.js";
import { badge, button } from "../lib/widgets.js";
import { linkOptions } from "./link-options.js";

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
export const shortName = (link) => h("span", "short", h("span", "host", `${link.domain}/`), h("bdi", "", link.code));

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

/** @param {Link} link */
export function qrCode(link) {
  /** @param {"png" | "svg"} format */
  const download = (format) =>
    h("a", { className: "button small", href: api.qrAddress(link, format), download: `${link.code}.${format}`, ariaLabel: `Download the QR code as ${format.toUpperCase()}` },
      icon("download"), format.toUpperCase());
  return {
    image: h("img", { className: "qr", src: api.qrAddress(link, "svg"), alt: `QR code for ${link.short_url}` }),
    downloads: [download("png"), download("svg")],
  };
}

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
  const before = options.read();
  const dropPassword = input({ name: "drop_password" });
  return ask({
    title: `Edit ${withoutScheme(link.short_url)}`,
    content: [
      h("p", "", "A link never changes its destination. For another one, make a new link."),
      h("div", "fields", ...options.fields, link.has_password && checkField("Remove the password", dropPassword)),
    ],
    verb: "Save",
    submit: () => api.updateLink(link, { ...(dropPassword.checked && { password: "" }), ...changes(before, options.read()) }),
    blame: options.blame,
  });
}

/** @param {Link} link */
function remove(link) {
  return ask({
    title: `Delete ${withoutScheme(link.short_url)}?`,
    content: [
      h("p", "", "Visitors will be told that the link is gone. ", h("strong", "", "Its code can never be used again, by you or anyone else.")),
      h("p", "", "To stop it for a while, disable it instead."),
    ],
    verb: "Delete for good",
    dangerous: true,
    submit: () => api.deleteLink(link),
  });
}
