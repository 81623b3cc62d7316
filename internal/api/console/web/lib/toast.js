import { h } from "./dom.js";
import { icon } from "./icons.js";

/** Where toasts appear. It is on the page from the start, or screen readers would not announce them. */
export const toasts = h("div", { className: "toasts", role: "status", ariaAtomic: "false" });

const goodNewsMs = 3500;

/**
 * Shows a message. Good news fades, and anything else stays until it is dismissed.
 * @param {string} message
 * @param {Tone} tone
 */
export function toast(message, tone = "good") {
  for (const old of toasts.children) {
    if (old.textContent === message || old.classList.contains("good")) queueMicrotask(() => old.remove());
  }
  const note = h("div", `toast ${tone}`, icon(tone === "good" ? "check" : "alert"), h("span", "", message));
  toasts.append(note);
  if (tone === "good") setTimeout(() => note.remove(), goodNewsMs);
  else note.append(h("button", { className: "quiet square", ariaLabel: "Dismiss", onclick: () => note.remove() }, icon("close")));
}
