// Changes to all the links with a tag, which go in steps and show how far they are.
import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { field, input } from "../lib/forms.js";
import { paint } from "../lib/paint.js";
import { toast } from "../lib/toast.js";
import { progressBar } from "../lib/widgets.js";
import { askWhereTo } from "./move.js";

function stepper() {
  const element = h("div", { role: "status" });

  /** @param {(cursor: string) => Promise<Progress>} step */
  async function run(step) {
    let changed = 0;
    /** @type {string | undefined} */
    let cursor = "";
    while (cursor !== undefined) {
      const progress = await step(cursor);
      changed += progress.changed;
      cursor = progress.next_cursor;
      const all = changed + (progress.remaining ?? 0);
      const text = `${number(changed)} of ${count(all, "link")}. Keep this page open until it is finished.`;
      paint(element, cursor !== undefined && progressBar(changed, all, text));
    }
    toast(`Changed ${count(changed, "link")}`);
    return true;
  }
  return { element, run };
}

/**
 * Returns the new name, unless it was cancelled.
 * @param {string} account
 * @param {Tag} tag
 */
export function renameTag(account, tag) {
  const name = input({ name: "name", value: tag.name, required: true });
  const steps = stepper();
  return ask({
    title: `Rename ${tag.name}`,
    content: [field("New name", name, { hint: "If another tag has this name, the two are merged, and cannot be parted again." }), steps.element],
    verb: "Rename",
    async submit() {
      const patch = { name: name.value.trim() };
      await steps.run((cursor) => api.updateTag(account, tag.name, patch, cursor));
      return patch.name;
    },
    blame: (refused) => (refused.reason === "invalid_request" ? name : undefined),
  });
}

/**
 * @param {string} account
 * @param {Tag} tag
 */
export function removeTag(account, tag) {
  const steps = stepper();
  const text = `The tag is taken off ${count(tag.links, "link")}, which cannot be undone. The links keep working, and keep their clicks.`;
  return ask({
    title: `Remove ${tag.name}?`,
    content: [h("p", "", text), steps.element],
    verb: "Remove",
    dangerous: true,
    submit: () => steps.run((cursor) => api.removeTag(account, tag.name, cursor)),
  });
}

/**
 * @param {string} account
 * @param {Tag} tag
 * @param {boolean} disabled
 */
export function switchTag(account, tag, disabled) {
  const steps = stepper();
  const verb = disabled ? "Disable" : "Enable";
  const text = disabled
    ? "Visitors will be told that they are no longer available. “Enable all” brings them back."
    : "This also enables those that were disabled one by one.";
  return ask({
    title: `${verb} ${count(tag.links, "link")} with ${tag.name}?`,
    content: [h("p", "", text), steps.element],
    verb,
    dangerous: disabled,
    submit: () => steps.run((cursor) => api.updateTag(account, tag.name, { disabled }, cursor)),
  });
}

/**
 * @param {string} from
 * @param {Tag} tag
 */
export function moveTag(from, tag) {
  const steps = stepper();
  /** @param {string} account */
  const move = (account) => steps.run((cursor) => api.updateTag(from, tag.name, { account }, cursor));
  return askWhereTo(`Move ${count(tag.links, "link")} with ${tag.name}`, from, move, steps.element);
}
