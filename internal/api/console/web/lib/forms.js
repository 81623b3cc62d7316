import { fill, h, randomID } from "./dom.js";
import { splitWords } from "./format.js";
import { Refusal, refusal } from "./http.js";
import { whileBusy } from "./widgets.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */

/** @param {Partial<HTMLInputElement> & {name: string}} properties */
export const input = (properties) => h("input", { type: "text", autocomplete: "off", ...properties });

/**
 * Returns an input for addresses and codes, which a phone must not correct.
 * @param {Partial<HTMLInputElement> & {name: string}} properties
 */
export const exactInput = (properties) => input({ spellcheck: false, autocapitalize: "none", ...properties });

/**
 * @param {string} name
 * @param {[value: string, label: string][]} choices
 */
export function select(name, choices, value = "") {
  return h("select", { name }, ...choices.map(([choice, label]) => h("option", { value: choice, selected: choice === value }, label)));
}

/**
 * Returns the choice of a select that is shown as it is.
 * @type {(value: string) => [string, string]}
 */
export const plainChoice = (value) => [value, value];

/**
 * Labels a control, and gives it a place for its errors.
 * @param {string} label
 * @param {Control} control
 * @param {{hint?: string, beside?: Child, within?: HTMLElement, className?: string}} options within is an element that has the control
 */
export function field(label, control, { hint, beside, within, className = "" } = {}) {
  const id = (control.id = randomID());
  control.setAttribute("aria-describedby", `${id}-error${hint ? ` ${id}-hint` : ""}`);
  return h("div", `field ${className}`,
    h("label", { htmlFor: id }, label),
    beside ? h("div", "joined", control, beside) : (within ?? control),
    h("div", { id: `${id}-error`, className: "error", role: "alert" }),
    hint && h("p", { id: `${id}-hint`, className: "hint" }, hint));
}

/**
 * @param {string} label
 * @param {HTMLInputElement} control
 * @param {string} [hint]
 */
export const checkField = (label, control, hint) =>
  h("label", "check", Object.assign(control, { type: "checkbox" }), h("span", "", label, hint && h("span", "hint", hint)));

/** @param {string} label */
export const submitButton = (label, className = "primary") => h("button", { type: "submit", className }, label);

/**
 * Returns a form that checks its controls, submits once at a time, and keeps what was typed when it is refused.
 * @param {() => Promise<void>} submit
 * @param {(refused: Refusal) => Control | undefined} blame finds the control that a refusal is about, if its message names none
 * @param {...Child} children
 */
export function form(submit, blame, ...children) {
  const problem = h("div", { className: "error", role: "alert" });
  const element = h("form", { noValidate: true }, ...children);
  element.insertBefore(problem, element.querySelector(":scope > .actions"));
  const controls = () => /** @type {Control[]} */ ([...element.querySelectorAll("input, select, textarea")]);

  element.oninput = ({ target }) => controls().filter((control) => control === target).forEach(clearError);
  element.onsubmit = (event) => {
    event.preventDefault();
    whileBusy(element.querySelector("[type=submit]") ?? element, async () => {
      fill(problem);
      controls().forEach(clearError);
      // A date that is half typed reads as none, which would make a link that never expires.
      const invalid = controls().find((control) => !control.validity.valid);
      if (invalid) return showError(invalid, new Refusal("invalid_request", invalid.validationMessage));
      await submit().catch((error) => {
        const refused = refusal(error);
        const control = culprit(refused, controls().filter(errorOf), blame);
        if (control) return showError(control, refused);
        fill(problem, refused.message);
        revealError(element);
      });
    });
  };
  return element;
}

/**
 * Returns the control that a refusal is about: the one that it names, the one that the form blames, or the one whose text it repeats.
 * @param {Refusal} refused
 * @param {Control[]} controls
 * @param {(refused: Refusal) => Control | undefined} blame
 */
function culprit(refused, controls, blame) {
  if (refused.passing || ["rate_limited", "replaced", "proxy"].includes(refused.reason)) return undefined;
  const [named] = refused.fields.flatMap((name) => controls.filter((control) => control.name === name));
  const isQuoted = (/** @type {Control} */ { value }) => [value.trim(), ...splitWords(value)].some((text) => text && refused.quotes.includes(text));
  return named ?? blame(refused) ?? controls.find(isQuoted);
}

/** @param {Control} control */
const errorOf = (control) => control.closest(".field")?.querySelector(".error");

/** @param {Control} control */
function clearError(control) {
  control.ariaInvalid = null;
  errorOf(control)?.replaceChildren();
}

/**
 * Brings a form's error into view, if it has one, and gives its field the focus.
 * @param {HTMLElement} form
 */
export function revealError(form) {
  /** @type {HTMLElement | null} */ (form.querySelector("[aria-invalid]"))?.focus({ preventScroll: true });
  const error = form.querySelector(".error:not(:empty)");
  (error?.closest(".field") ?? error)?.scrollIntoView({ block: "nearest" });
}

/**
 * @param {Control} control
 * @param {Refusal} refused
 */
function showError(control, refused) {
  /** @param {string} suggestion */
  const offer = (suggestion) =>
    h("button", {
      type: "button",
      className: "chip",
      onclick() {
        control.value = suggestion;
        clearError(control);
        control.focus();
      },
    }, suggestion);
  const suggestions = refused.suggestions.length > 0 && h("div", "suggestions", "Free:", ...refused.suggestions.map(offer));
  const place = errorOf(control) ?? control.form?.querySelector(":scope > .error");
  place?.append(refused.message, suggestions || "");
  control.closest("details")?.setAttribute("open", "");
  control.ariaInvalid = "true";
  if (control.form) revealError(control.form);
}

/**
 * Returns the fields that differ, so that an edit neither undoes a colleague's nor sends back what it cannot show exactly.
 * @template {object} T
 * @param {T} before
 * @param {T} after
 */
export function changes(before, after) {
  const differs = (/** @type {string} */ name) => JSON.stringify(before[/** @type {keyof T} */ (name)]) !== JSON.stringify(after[/** @type {keyof T} */ (name)]);
  return /** @type {Partial<T>} */ (Object.fromEntries(Object.entries(after).filter(([name]) => differs(name))));
}

/**
 * Returns what a control holds.
 * @param {Element} control
 */
export const stateOf = (control) => (control instanceof HTMLInputElement && control.type === "checkbox" ? control.checked : Reflect.get(control, "value"));

/**
 * Undoes stateOf.
 * @param {Element} control
 * @param {string | boolean} state
 */
export const setState = (control, state) => Reflect.set(control, typeof state === "boolean" ? "checked" : "value", state);
