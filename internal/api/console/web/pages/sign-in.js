import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { exactInput, field, form, submitButton } from "../lib/forms.js";
import { notice } from "../lib/widgets.js";

/**
 * @param {(me: Identity) => void} enter
 * @param {string} problem why the last session or attempt ended, or ""
 * @param {string} credential a sign-in link's token that is worth another try, or ""
 */
export function signInPage(enter, problem, credential) {
  document.title = "Sign in · Skiff";
  const key = exactInput({ name: "key", type: "password", autocomplete: "current-password", required: true, placeholder: "skiff_…", value: credential });
  // People paste a whole sign-in link here too.
  const signIn = async () => enter(await api.signIn(key.value.replace(/^.*#sign-in=/, "")));
  return h("main", "gate",
    h("div", "card",
      h("img", { src: "logo.svg", alt: "" }),
      h("h1", "", "Sign in to Skiff"),
      problem && Object.assign(notice("warning", problem), { role: "alert" }),
      form(signIn, () => key,
        // Password managers file a secret under a user name.
        exactInput({ name: "username", autocomplete: "username", value: "API key", hidden: true }),
        field("API key", key),
        submitButton("Sign in"))),
    h("p", "hint", "No key? Ask an admin to send you a sign-in link."));
}
