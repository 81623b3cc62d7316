// Editing, switching and deleting one link.
import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { withoutScheme } from "../lib/format.js";
import { changes, checkField, exactInput, field, input } from "../lib/forms.js";
import { Refusal, refusal } from "../lib/http.js";
import { toast } from "../lib/toast.js";
import { button } from "../lib/widgets.js";
import { linkOptions } from "./link-options.js";
import { rememberedRedirect } from "./link-parts.js";
import { rulesEditor } from "./rules.js";

/**
 * @param {Link} link
 * @param {string} className
 * @param {() => void} [deleted]
 */
export function linkActions(link, className, deleted) {
  const about = withoutScheme(link.short_url);
  return [
    button("Edit", () => edit(link), { icon: "edit", className, about }),
    button(link.disabled ? "Enable" : "Disable", () => toggle(link), { icon: link.disabled ? "play" : "pause", key: "switch", className, about }),
    button("Delete", async () => (await remove(link)) && deleted?.(), { icon: "trash", className: `${className} risky`, about }),
  ];
}

/**
 * A link that was on the screen and is not found has been deleted, whatever else the API suspects.
 * @template Result
 * @param {Link} link
 * @param {Promise<Result>} call
 */
export const unlessDeleted = (link, call) =>
  call.catch((error) => {
    if (refusal(error).reason !== "not_found") throw error;
    throw new Refusal("not_found", `${withoutScheme(link.short_url)} has been deleted meanwhile, or moved to another account`);
  });

/**
 * Adds and removes tags, and keeps those that a colleague has added since the link was shown.
 * @param {Link} link
 * @param {string[]} added
 * @param {string[]} removed
 */
export async function tagsAfter(link, added, removed) {
  /** @type {(tags: string[], tag: string) => boolean} */
  const has = (tags, tag) => tags.some((other) => other.toLowerCase() === tag.toLowerCase());
  const before = (await api.getLink(link)).tags;
  const kept = before.filter((tag) => !has(removed, tag));
  return { before, after: [...kept, ...added.filter((tag) => !has(kept, tag))] };
}

/**
 * @param {string} done
 * @param {Link} link
 * @param {(() => Promise<unknown>) | undefined} undo
 */
export function tellStopped(done, link, undo) {
  const caveat = rememberedRedirect(link);
  const message = `${done} ${withoutScheme(link.short_url)}`;
  toast(caveat ? `${message}. ${caveat}` : message, caveat ? "warning" : "good", undo);
}

/** @param {Link} link */
async function toggle(link) {
  await unlessDeleted(link, api.updateLink(link, { disabled: !link.disabled }));
  const undo = () => api.updateLink(link, { disabled: link.disabled });
  if (link.disabled) toast(`Enabled ${withoutScheme(link.short_url)}`, "good", undo);
  else tellStopped("Disabled", link, undo);
}

/** @param {Link} link */
async function edit(link) {
  const options = linkOptions(link);
  const url = exactInput({ name: "long_url", inputMode: "url", required: true, value: link.long_url });
  const rules = rulesEditor(link.rules);
  const read = () => ({ ...options.read(), long_url: url.value.trim(), rules: rules.read() });
  const before = read();
  const dropPassword = input({ name: "drop_password" });

  async function save() {
    const patch = { ...(dropPassword.checked && { password: "" }), ...changes(before, read()) };
    const { tags } = patch;
    if (tags) {
      const added = tags.filter((tag) => !link.tags.includes(tag));
      const removed = link.tags.filter((tag) => !tags.includes(tag));
      patch.tags = (await tagsAfter(link, added, removed)).after;
    }
    return api.updateLink(link, patch);
  }
  const saved = await ask({
    title: `Edit ${withoutScheme(link.short_url)}`,
    content: [
      link.editable
        ? field("Destination", url, { hint: "Copies that are in print follow it at once" })
        : h("p", "", "This link is fixed: where it leads never changes. For another destination, make a new link."),
      h("div", "fields", ...options.fields, link.has_password && checkField("Remove the password", dropPassword), link.editable && rules.element),
    ],
    verb: "Save",
    submit: () => unlessDeleted(link, save()),
    blame: (refused) => rules.blame(refused) ?? (refused.reason === "invalid_url" ? url : options.blame(refused)),
  });
  if (saved) toast(`Saved ${withoutScheme(link.short_url)}`);
}

/**
 * Reports whether the link was deleted.
 * @param {Link} link
 */
async function remove(link) {
  const permanent = input({ name: "permanent" });
  const deleted = await ask({
    title: `Delete ${withoutScheme(link.short_url)}?`,
    content: [
      h("p", "", "Visitors will be told that the link is gone. You can restore it from the bin for 30 days. ",
        h("strong", "", "Its code is never given to another link.")),
      checkField("Skip the bin", permanent, "Then nobody can restore it"),
    ],
    verb: "Delete",
    dangerous: true,
    submit: () => unlessDeleted(link, api.deleteLink(link, permanent.checked)),
  });
  if (deleted === undefined) return false;
  tellStopped("Deleted", link, permanent.checked ? undefined : () => api.restoreLink(link));
  return true;
}
