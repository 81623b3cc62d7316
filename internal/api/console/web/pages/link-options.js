import { joinTags, localInput, splitTags, timeZone } from "../lib/format.js";
import { checkField, field, input } from "../lib/forms.js";
import { tagsField } from "./tag-picker.js";

/**
 * Returns the fields that a new link and an edit share.
 * @param {Link} [link]
 */
export function linkOptions(link) {
  /** @type {(name: string, time: string | null | undefined) => HTMLInputElement} */
  const timeInput = (name, time) => input({ name, type: "datetime-local", max: "9999-12-31T23:59", value: time ? localInput(new Date(time)) : "" });
  /** @param {HTMLInputElement} control */
  const instant = (control) => control.value && new Date(control.value).toISOString();

  const title = input({ name: "title", value: link?.title ?? "", dir: "auto" });
  const tags = input({ name: "tags", value: joinTags(link?.tags ?? []) });
  const starts = timeInput("starts_at", link?.starts_at);
  const expires = timeInput("expires_at", link?.expires_at);
  const password = input({ name: "password", type: "password", autocomplete: "new-password", placeholder: link?.has_password ? "Unchanged" : "" });
  const maxClicks = input({ name: "max_clicks", type: "number", min: "1", max: "2147483647", placeholder: "No limit", value: String(link?.max_clicks ?? "") });
  const forwardQuery = input({ name: "forward_query", checked: link?.forward_query ?? false });
  const zone = `Your time (${timeZone.replaceAll("_", " ")})`;
  return {
    title,
    fields: [
      field("Title", title, { hint: "Only your team sees it" }),
      tagsField("Tags", tags, link?.account),
      field("Starts", starts, { hint: zone }),
      field("Expires", expires, { hint: zone }),
      field("Password", password, { hint: "Asked of each visitor" }),
      field("Click limit", maxClicks, { hint: "The link stops after so many" }),
      checkField("Pass the visitor’s query on", forwardQuery, "Adds ?utm_source=… and the like to the destination"),
    ],
    /** @returns {LinkOptions} */
    read: () => ({
      title: title.value.trim(),
      tags: splitTags(tags.value),
      starts_at: instant(starts),
      expires_at: instant(expires),
      password: password.value,
      max_clicks: Number(maxClicks.value),
      forward_query: forwardQuery.checked,
    }),
    /** @param {Refusal} refused */
    blame: (refused) => (refused.reason !== "invalid_expiry" ? undefined : expires.value || !starts.value ? expires : starts),
  };
}
