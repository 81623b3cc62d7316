// A form that stays on a page. It follows the server in the fields that its user has not touched, and sends only the others.
import { h } from "./dom.js";
import { changes, field, form, setState, stateOf, submitButton } from "./forms.js";
import { live } from "./live.js";
import { watch } from "./store.js";
import { toast } from "./toast.js";
import { labels } from "./words.js";

/**
 * @template Data
 * @template {object} Values
 * @param {object} editor
 * @param {() => Promise<Data>} editor.load
 * @param {AbortSignal} editor.signal
 * @param {(data: Data) => void} editor.show sets every control
 * @param {() => Values} editor.read
 * @param {((patch: Partial<Values>) => Promise<Data>) | undefined} editor.save absent for someone who may only look
 * @param {Child[]} editor.content
 */
export function editor({ load, signal, show, read, save, content }) {
  const fields = h("fieldset", { className: "stack", disabled: !save }, ...content);
  const controls = () => [...fields.querySelectorAll("input, select, textarea")];
  const states = () => new Map(controls().map((control) => [control, stateOf(control)]));
  let untouched = states();
  let before = read();
  let shown = "";

  /** @param {Data} data */
  function follow(data) {
    const typed = [...states()].filter(([control, state]) => state !== untouched.get(control));
    shown = JSON.stringify(data);
    show(data);
    untouched = states();
    before = read();
    for (const [control, state] of typed) setState(control, state);
    element.hidden = false;
    element.dispatchEvent(new Event("change"));
  }

  async function submit() {
    const patch = changes(before, read());
    if (!save || Object.keys(patch).length === 0) return toast("Nothing was changed");
    const sent = states();
    const saved = await save(patch);
    untouched = sent;
    follow(saved);
    toast("Saved");
  }
  const element = form(submit, () => undefined, fields, save && h("div", "actions", submitButton("Save")));
  element.hidden = true;

  const state = live(load, signal, () => [], { missing: () => h("span") });
  watch(load, signal, ({ data }) => {
    element.hidden ||= data === undefined;
    if (data !== undefined && (element.hidden || JSON.stringify(data) !== shown)) follow(data);
  });
  return { form: element, element: h("div", "editor", state.element, element) };
}

/**
 * @param {string} title
 * @param {...Child} fields
 */
export const fieldsCard = (title, ...fields) => h("section", "card", h("h2", "", title), h("div", "fields", ...fields));

/**
 * Labels a control with the words that refusals use for its name.
 * @param {HTMLInputElement} control
 * @param {string} [hint]
 */
export const labelled = (control, hint = "") => field(labels[control.name] ?? control.name, control, { hint });
