// What is wrong with the cluster or the account, above every page.
import * as api from "./lib/api.js";
import { h } from "./lib/dom.js";
import { paint } from "./lib/paint.js";
import { reloadAll, watch } from "./lib/store.js";
import { finding } from "./lib/widgets.js";

const pulseMs = 3000;

/** @param {Identity} who */
const rightsOf = ({ id, account, role, admin, accounts }) => JSON.stringify([id, account, role, admin, accounts]);

/**
 * One call that fails says little, since it may have a cause of its own. So the banner has two cheap calls of its
 * own: who is signed in, which any node answers, and the list of domains, which needs a leader.
 * @param {Identity} me
 * @param {(next: Identity | null) => void} changed
 * @param {AbortSignal} signal
 */
export function banner(me, changed, signal) {
  const element = h("div", { className: "banner", role: "alert" });
  /** @type {Record<"session" | "leader", Refusal | undefined>} */
  const errors = { session: undefined, leader: undefined };

  /** @type {(tone: Tone, headline: string, text: string) => void} */
  const say = (tone, headline, text) => paint(element, finding(tone, headline, text));
  function show() {
    if (errors.session?.reason === "forbidden") {
      say("danger", `The account ${me.account} is suspended.`, "Its links do not work, and nothing can be changed. Ask an admin.");
    } else if (errors.leader?.reason === "offline") {
      say("warning", "The console cannot reach Skiff.", "Check your connection. This page keeps trying.");
    } else if (errors.leader?.reason === "unavailable") {
      say("warning", "The cluster cannot take writes now.", "Your links still work, except those with a click limit. This page recovers by itself.");
    } else {
      paint(element);
    }
  }

  watch(() => api.identify(), signal, ({ data, error }) => {
    errors.session = error;
    if (!error && data !== undefined && (!data || rightsOf(data) !== rightsOf(me))) changed(data);
    else show();
  }, pulseMs);
  watch(api.listDomains, signal, ({ error }) => {
    // A write that got no answer may have been applied when the cluster came back.
    if (errors.leader && !error) reloadAll();
    errors.leader = error;
    show();
  }, pulseMs);
  return element;
}
