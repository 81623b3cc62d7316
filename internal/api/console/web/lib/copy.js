import { dialog } from "./dialog.js";
import { h } from "./dom.js";
import { exactInput, field } from "./forms.js";
import { toast } from "./toast.js";
import { button } from "./widgets.js";

/**
 * Reports whether the browser let the text onto the clipboard.
 * @param {string} text
 */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyWithoutHTTPS(text);
  }
}

/**
 * Plain HTTP has no navigator.clipboard, but still has the older way.
 * @param {string} text
 */
function copyWithoutHTTPS(text) {
  let copied = false;
  /** @param {ClipboardEvent} event */
  const supply = (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
    copied = true;
  };
  document.addEventListener("copy", supply);
  document.execCommand("copy");
  document.removeEventListener("copy", supply);
  return copied;
}

/**
 * @param {string} text
 * @param {{className?: string, about?: string}} options
 */
export function copyButton(text, options = {}) {
  return button("Copy", async () => {
    if (!(await copy(text))) return showToCopy("Copy it by hand", "This browser does not let the console use the clipboard.", "Text", text);
    toast("Copied");
  }, { icon: "copy", ...options });
}

/**
 * Shows text, selected, in a dialog.
 * @param {string} title
 * @param {string} explanation
 * @param {string} label
 * @param {string} text
 * @returns {Promise<void>}
 */
export function showToCopy(title, explanation, label, text) {
  const box = exactInput({ name: "copy", className: "code", value: text, readOnly: true, onfocus: () => box.select() });
  const outcome = h("p", { className: "hint", role: "status" });
  const tryCopy = async () => {
    box.focus();
    outcome.textContent = (await copy(text)) ? "Copied." : "It is selected: copy it with your keyboard, or press and hold.";
  };
  return dialog(title, (close) => [
    h("p", "", explanation),
    field(label, box, { beside: button("Copy", tryCopy, { icon: "copy", className: "primary" }) }),
    h("div", "actions", outcome, button("Done", close)),
  ]);
}
