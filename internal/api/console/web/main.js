import * as api from "./lib/api.js";
import { agree } from "./lib/dialog.js";
import { fill, h } from "./lib/dom.js";
import { actAs, news, refusal } from "./lib/http.js";
import { forgetPlaces } from "./lib/place.js";
import { nameOf } from "./lib/rights.js";
import { toast, toasts } from "./lib/toast.js";
import { ignoreSecondPresses } from "./lib/twice.js";
import { loading } from "./lib/widgets.js";
import { signInPage } from "./pages/sign-in.js";
import { shell } from "./shell.js";

const root = h("div");
document.body.append(root, toasts);
ignoreSecondPresses();

/** Aborted when whoever is signed in no longer is. */
let session = new AbortController();

/** @param {(signal: AbortSignal) => Child} screen */
function show(screen) {
  session.abort();
  session = new AbortController();
  forgetPlaces();
  toasts.replaceChildren();
  document.querySelectorAll("dialog").forEach((open) => open.close());
  fill(root, screen(session.signal));
}

/** @param {Identity} me */
function enter(me) {
  actAs(me);
  show((signal) => {
    const onlyOnce = { signal, once: true };
    news.addEventListener("signed-out", async () => follow(me, await api.identify().catch(() => null)), onlyOnce);
    return shell(me, { signOut, switchTo, follow: (next) => follow(me, next) }, signal);
  });
}

/**
 * Shows the console as it is for whom the session now stands.
 * @param {Identity} me
 * @param {Identity | null} next
 */
function follow(me, next) {
  if (!next) return askToSignIn("Your session has ended, or your access was taken away. Sign in again.");
  if (next.account !== me.account) history.replaceState(null, "", location.pathname);
  enter(next);
  if (next.id !== me.id) toast(`This browser is now signed in as ${nameOf(next)}.`, "warning");
  else if (next.account !== me.account) toast(`You are no longer in ${me.account}. This is ${next.account}.`, "warning");
  else if (next.role !== me.role) toast(`Your role is now ${next.role}.`, "warning");
}

/** Another tab has signed in or out, and the tabs share one cookie. */
async function followOtherTab() {
  show(() => loading());
  const next = await api.identify().catch(() => null);
  if (!next) {
    actAs(null);
    return askToSignIn();
  }
  enter(next);
  toast(`This browser is now signed in as ${nameOf(next)}.`, "warning");
}

/** @param {string} account */
async function switchTo(account) {
  const next = await api.identify(account);
  if (!next) return askToSignIn("Your session has ended. Sign in again.");
  history.replaceState(null, "", location.pathname);
  enter(next);
  if (next.account !== account) toast(`${account} is suspended, or you are no longer in it. This is ${next.account}.`, "warning");
}

async function askToSignIn(problem = "", credential = "") {
  session.abort();
  // Signing in with a key must not depend on this answer.
  const provider = await api.provider().catch(() => ({ name: "", problem: "" }));
  show(() => signInPage(enter, provider.name, provider.problem || problem, credential));
  /** @type {HTMLElement | null} */ (root.querySelector("a.primary, input:not([hidden])"))?.focus();
}

async function signOut() {
  let problem = "";
  try {
    await api.signOut();
  } catch (error) {
    // Any answer from Skiff removes the cookie. Without one, the browser is still signed in.
    if (refusal(error).reason !== "unavailable") throw error;
    problem = "This browser is signed out, but the cluster could not end the session. If someone may have copied it, tell a manager.";
  }
  history.replaceState(null, "", location.pathname);
  actAs(null);
  await askToSignIn(problem);
}

const signInToken = () => new URLSearchParams(location.hash.slice(1)).get("sign-in");

async function start() {
  const token = signInToken();
  if (token) {
    session.abort();
    history.replaceState(null, "", location.pathname);
  }
  let me = null;
  let problem = "";
  try {
    me = await api.identify();
  } catch (error) {
    problem = refusal(error).message;
  }
  if (token && (!me || (await wantsToReplace(me)))) {
    try {
      return enter(await api.signIn(token));
    } catch (error) {
      const refused = refusal(error);
      if (refused.passing) return askToSignIn(refused.message, token);
      problem = refused.message;
    }
  }
  if (!me) return askToSignIn(problem);
  enter(me);
  if (problem) toast(`${problem} You are still signed in to ${me.account}.`, "warning");
}

/** @param {Identity} me */
function wantsToReplace(me) {
  show(() => h("main", "gate", h("h1", "unseen", "Sign in to Skiff")));
  return agree("Use this sign-in link?", "Sign in with the link",
    h("p", "", "This browser is signed in as ", h("strong", "", nameOf(me)), ". The link would replace that in all its tabs, and works only once."));
}

news.addEventListener("replaced", followOtherTab);
news.addEventListener("unconfirmed", (event) => {
  const nodes = /** @type {CustomEvent<string>} */ (event).detail;
  toast(`Saved, but not yet confirmed by ${nodes}. Visitors there may get the old answer until it catches up.`, "warning");
});
addEventListener("hashchange", () => signInToken() && start());
start();
