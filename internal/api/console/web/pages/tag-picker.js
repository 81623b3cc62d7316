// A field that suggests the account's tags.
import * as api from "../lib/api.js";
import { h, randomID } from "../lib/dom.js";
import { joinTags, number, splitTags } from "../lib/format.js";
import { field, input } from "../lib/forms.js";
import { refusal } from "../lib/http.js";
import { icon } from "../lib/icons.js";
import { paint } from "../lib/paint.js";
import { chosen } from "../lib/place.js";

const shownTags = 8;
const typingPauseMs = 120;

/**
 * Makes a combobox of a field, and returns the element that holds both.
 * @param {HTMLInputElement} control
 * @param {object} options
 * @param {() => string} [options.account] by default the user's own
 * @param {boolean} [options.takesMany] has it complete the last tag of a list with commas
 */
export function tagPicker(control, { account = () => "", takesMany = false } = {}) {
  const list = h("ul", { id: randomID(), className: "options", role: "listbox", ariaLabel: "Tags to choose from", hidden: true });
  Object.assign(control, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false", autocapitalize: "none" });
  control.setAttribute("aria-controls", list.id);
  /** @type {Tag[]} */
  let tags = [];
  let active = -1;
  let typing = 0;
  let turn = 0;

  /** Returns the tags that are finished, and the start of the next. */
  function typed() {
    if (!takesMany) return { finished: [], start: control.value.trim() };
    const finished = splitTags(control.value);
    return { start: /,\s*$/.test(control.value) ? "" : (finished.pop() ?? ""), finished };
  }

  /**
   * @param {Tag[]} offered
   * @param {number} index
   */
  function show(offered, index) {
    [tags, active] = [offered, index];
    list.hidden = tags.length === 0;
    control.ariaExpanded = String(tags.length > 0);
    if (tags[active]) control.setAttribute("aria-activedescendant", `${list.id}-${active}`);
    else control.removeAttribute("aria-activedescendant");
    paint(list, ...tags.map((tag, i) =>
      h("li", { id: `${list.id}-${i}`, role: "option", ariaSelected: String(i === active), onclick: () => pick(tag) },
        h("bdi", "", tag.name), h("span", "muted", number(tag.links)))));
  }

  function close() {
    clearTimeout(typing);
    turn++;
    show([], -1);
  }

  async function suggest() {
    const asked = ++turn;
    const { finished, start } = typed();
    if (account() === "*") return;
    // They are only suggestions, so the field works without them.
    const page = await api.listTags({ account: account(), q: start, limit: String(shownTags) }).catch((error) => void refusal(error));
    if (asked === turn) show((page?.tags ?? []).filter((tag) => !finished.includes(tag.name)), -1);
  }

  /** @param {Tag} tag */
  function pick(tag) {
    control.value = takesMany ? `${joinTags([...typed().finished, tag.name])}, ` : tag.name;
    close();
    control.dispatchEvent(new Event("change", { bubbles: true }));
  }

  control.addEventListener("input", () => {
    clearTimeout(typing);
    active = -1;
    typing = setTimeout(suggest, typingPauseMs);
  });
  control.addEventListener("click", suggest);
  control.addEventListener("blur", close);
  control.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const tag = tags[active];
    if (step && tags.length > 0) show(tags, (Math.max(active, step > 0 ? -1 : 0) + step + tags.length) % tags.length);
    else if (step) suggest();
    else if (event.key === "Enter" && tag) pick(tag);
    else if (event.key === "Escape" && tags.length > 0) close();
    else return event.key === "Enter" && close();
    event.preventDefault();
  });
  // The field keeps the focus while a tag is clicked.
  list.onmousedown = (event) => event.preventDefault();
  return h("div", "picker", control, list);
}

/**
 * Returns a labelled field for several tags.
 * @param {string} label
 * @param {HTMLInputElement} control
 * @param {string} [account]
 */
export const tagsField = (label, control, account = "", hint = "With commas between them") =>
  field(label, control, { hint, within: tagPicker(control, { account: () => account, takesMany: true }) });

/**
 * Returns a picker for the tag in the address.
 * @param {(tag: string) => void} changed
 */
export function tagFilter(changed) {
  const control = input({ name: "tag", type: "search", value: chosen("tag"), placeholder: "Any tag", ariaLabel: "Filter by tag" });
  const tell = () => control.isConnected && control.value.trim() !== chosen("tag") && changed(control.value.trim());
  control.onchange = tell;
  control.oninput = () => control.value === "" && tell();
  const element = tagPicker(control, { account: () => chosen("account") });
  element.prepend(icon("tag"));
  return element;
}
