import * as api from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { news, refusal } from "./lib/http.js";
import { toast, toasts } from "./lib/toast.js";
import { signInPage } from "./pages/sign-in.js";
import { shell } from "./shell.js";

const root = h("div");
document.body.append(root, toasts);

/** Aborted when whoever is signed in no longer is. */
let session = new AbortController();

/** @param {(signal: AbortSignal) => Child} screen */
function show(screen) {
  session.abort();
  session = new AbortController();
  document.querySelectorAll("dialog").forEach((open) => open.close());
  fill(root, screen(session.signal));
}

/** @param {Identity} me */
function enter(me) {
  show((signal) => {
    news.addEventListener("signed-out", () => askToSignIn("Your session has ended, or its key was revoked. Sign in again."), { signal });
    return shell(me, signOut, signal);
  });
}

function askToSignIn(problem = "", credential = "") {
  show(() => signInPage(enter, problem, credential));
  root.querySelector("input")?.focus();
}

async function signOut() {
  try {
    await api.signOut();
    askToSignIn();
  } catch (error) {
    // Any answer from Skiff removes the cookie. Without one, the browser is still signed in.
    if (refusal(error).reason !== "unavailable") throw error;
    askToSignIn("This browser is signed out, but the cluster could not end the session. If someone may have copied it, have its key revoked.");
  }
  history.replaceState(null, "", location.pathname);
}

const signInToken = () => new URLSearchParams(location.hash.slice(1)).get("sign-in");

async function start() {
  const token = signInToken();
  let problem = "";
  if (token) {
    session.abort();
    history.replaceState(null, "", location.pathname);
    try {
      return enter(await api.signIn(token));
    } catch (error) {
      const refused = refusal(error);
      if (refused.passing) return askToSignIn(refused.message, token);
      problem = refused.message;
    }
  }
  try {
    const me = await api.identify();
    if (!me) return askToSignIn(problem);
    enter(me);
    if (problem) toast(`${problem} You are still signed in to ${me.account}.`, "warning");
  } catch (error) {
    askToSignIn(refusal(error).message);
  }
}

news.addEventListener("unconfirmed", (event) => {
  const nodes = /** @type {CustomEvent<string>} */ (event).detail;
  toast(`Saved, but not yet confirmed by ${nodes}. Visitors there may get the old answer until it catches up.`, "warning");
});
addEventListener("hashchange", () => signInToken() && start());
start();
