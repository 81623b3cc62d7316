import { h, randomID } from "./dom.js";
import { form, revealError, submitButton } from "./forms.js";
import { refusal } from "./http.js";
import { button } from "./widgets.js";

/** @import {Control} from "./forms.js" */

/**
 * Opens a modal dialog, which leaves the page when it is closed.
 * @param {string} title
 * @param {(close: () => void) => Child[]} content
 * @returns {Promise<void>} settled once it is closed
 */
export function dialog(title, content) {
  const label = h("h2", { id: randomID() }, title);
  const element = h("dialog", "", label, ...content(() => element.close()));
  element.setAttribute("aria-labelledby", label.id);
  document.body.appendChild(element).showModal();
  return new Promise((resolve) => {
    element.onclose = () => resolve(element.remove());
  });
}

/**
 * Opens a form in a dialog, which stays open while the form is refused.
 * @template Result
 * @param {object} question
 * @param {string} question.title
 * @param {Child[]} question.content
 * @param {string} question.verb
 * @param {() => Promise<Result>} question.submit
 * @param {(refused: Refusal) => Control | undefined} [question.blame]
 * @param {boolean} [question.dangerous]
 * @returns {Promise<Result | undefined>} undefined if it was cancelled
 */
export async function ask({ title, content, verb, submit, blame = () => undefined, dangerous = false }) {
  /** @type {Promise<Result> | undefined} the call that is under way, or has succeeded */
  let result;
  let close = () => {};
  async function send() {
    try {
      await (result = submit());
    } catch (error) {
      result = undefined;
      throw error;
    }
    close();
  }
  const actions = h("div", "actions", button("Cancel", () => close()), submitButton(verb, dangerous ? "destructive" : "primary"));
  const element = form(send, blame, ...content, actions);
  for (;;) {
    const closed = dialog(title, (closeIt) => ((close = closeIt), [element]));
    // The form gets its refusal a moment after this function does.
    setTimeout(() => revealError(element));
    await closed;
    // Closing the dialog does not recall a call. Its result still counts, and its refusal opens the dialog again.
    try {
      return await result;
    } catch (error) {
      if (refusal(error).reason === "unauthenticated") return undefined;
    }
  }
}

/**
 * Asks whether to go on.
 * @param {string} title
 * @param {string} verb
 * @param {...Child} content
 */
export const agree = async (title, verb, ...content) => (await ask({ title, verb, content, submit: async () => true })) ?? false;
