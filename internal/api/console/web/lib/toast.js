import { h } from "./dom.js";
import { refusal } from "./http.js";
import { icon } from "./icons.js";

/** Where toasts appear. It is on the page from the start, or screen readers would not announce them. */
export const toasts = h("div", { className: "toasts", role: "status", ariaAtomic: "false" });

const goodNewsMs = 3500;
const undoMs = 12_000;
const maxToasts = 3;

/**
 * Shows a message. Good news fades, and anything else stays until it is dismissed.
 * @param {string} message
 * @param {Tone} tone
 * @param {() => Promise<unknown>} [undo] takes back what the message tells of
 */
export function toast(message, tone = "good", undo) {
  for (const old of [...toasts.children]) {
    const isPassing = old.classList.contains("good") && !old.querySelector("button");
    if (isPassing || old.querySelector("span")?.textContent === message || toasts.children.length >= maxToasts) old.remove();
  }
  const note = h("div", `toast ${tone}`, icon(tone === "good" ? "check" : "alert"), h("span", "", message));
  toasts.append(note);
  if (undo) {
    const onclick = () => {
      note.remove();
      undo().then(() => toast("Undone"), (error) => toast(refusal(error).message, "danger"));
    };
    note.append(h("button", { className: "small", onclick }, "Undo"));
  }
  if (tone === "good") fade(note, undo ? undoMs : goodNewsMs);
  else note.append(h("button", { className: "quiet square", ariaLabel: "Dismiss", onclick: () => note.remove() }, icon("close")));
}

/**
 * A message stays while its user is at it.
 * @param {HTMLElement} note
 * @param {number} afterMs
 */
function fade(note, afterMs) {
  setTimeout(() => (note.matches(":hover, :focus-within") ? fade(note, goodNewsMs) : note.remove()), afterMs);
}
