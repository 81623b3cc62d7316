// The form that shortens a link. One serves the whole sign-in, so that what was typed into it outlasts a visit to another page.
import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { splitLines } from "../lib/format.js";
import { checkField, exactInput, field, form, input, select, setState, stateOf, submitButton } from "../lib/forms.js";
import { idempotencyKeys } from "../lib/idempotency.js";
import { choose, chosen, parseAddress } from "../lib/place.js";
import { button } from "../lib/widgets.js";
import { domainSelect } from "./choices.js";
import { shortenMany } from "./create-many.js";
import { resultPanel } from "./create-result.js";
import { linkOptions } from "./link-options.js";
import { rulesEditor } from "./rules.js";
import { utmBuilder } from "./utm.js";

/** @type {WeakMap<AbortSignal, ReturnType<typeof buildCard>>} */
const cards = new WeakMap();

/** @param {View} view */
export function createCard({ me, signal, session }) {
  const card = cards.get(session) ?? buildCard(me, session);
  cards.set(session, card);
  card.visit(signal);
  return card.element;
}

/**
 * @param {Identity} me
 * @param {AbortSignal} session
 */
function buildCard(me, session) {
  const url = exactInput({ name: "long_url", inputMode: "url", enterKeyHint: "go", required: true, placeholder: "Paste a long link" });
  const alias = exactInput({ name: "alias", placeholder: "spring-sale" });
  const editable = input({ name: "editable" });
  const kind = checkField("Editable", editable, "You can change where it leads later. Its preview page tells visitors so");
  kind.hidden = true;
  let offered = "";
  /** @param {Domain | undefined} domain */
  function offerKinds(domain) {
    if (offered === `${domain?.name} ${domain?.editable}`) return;
    offered = `${domain?.name} ${domain?.editable}`;
    kind.hidden = !domain || domain.editable === "never";
    editable.checked = editable.defaultChecked = domain?.editable === "default";
  }
  const forwardPath = input({ name: "forward_path" });
  const rules = rulesEditor([]);
  const domain = domainSelect(session, { creator: me, changed: offerKinds });
  const redirect = select("redirect_status", [["302", "302 Found"], ["307", "307 Temporary"], ["301", "301 Moved for good"], ["308", "308 Permanent"]]);
  const options = linkOptions();
  const utm = utmBuilder(url);
  const result = resultPanel();
  const more = h("details", "", h("summary", "", "Alias, expiry and more"),
    h("div", "fields",
      field("Alias", alias, { hint: "Leave it empty for a random code" }),
      field("Domain", domain),
      ...options.fields.slice(0, -1),
      field("Redirect", redirect, { hint: "Browsers remember 301 and 308" }),
      ...options.fields.slice(-1),
      checkField("Pass the rest of the path on", forwardPath, "/bug/123 then leads to the destination with /123"),
      kind,
      utm.element,
      rules.element),
    h("div", "actions", submitButton("Shorten with these options", ""), button("Shorten many at once", () => shortenMany(me, ""), { icon: "list" })));

  const keyFor = idempotencyKeys();
  async function create() {
    const draft = {
      long_url: utm.read(),
      alias: alias.value.trim(),
      domain: domain.value,
      redirect_status: Number(redirect.value),
      forward_path: forwardPath.checked,
      rules: rules.read(),
      editable: kind.hidden ? null : editable.checked,
      ...options.read(),
    };
    const sent = new Map([...element.querySelectorAll("input, select")].map((control) => [control, stateOf(control)]));
    const link = await api.createLink(draft, keyFor.draft(draft));
    keyFor.forget();
    clearExcept([...sent].filter(([control, state]) => control === domain || stateOf(control) !== state).map(([control]) => control));
    result.show(link);
  }

  /** @param {Element[]} kept the domain, and what was typed for the next link while this one was made */
  function clearExcept(kept) {
    const states = kept.map(stateOf);
    element.reset();
    kept.forEach((control, i) => setState(control, states[i]));
    utm.reset();
    if (kept.some((control) => control !== domain)) return;
    rules.clear();
    more.open = false;
    url.focus();
  }

  /** @param {Refusal} refused */
  function blame(refused) {
    const inRule = rules.blame(refused);
    if (inRule) return inRule;
    if (refused.reason === "invalid_url" || (refused.reason === "blocked_domain" && rules.read().length === 0)) return url;
    if (["alias_taken", "invalid_alias", "reserved_alias", "alias_quota"].includes(refused.reason)) return alias;
    return options.blame(refused);
  }
  const element = form(create, blame, field("Long link", url, { className: "hero", beside: submitButton("Shorten") }), more);

  /** @param {string} text */
  function enter(text) {
    url.value = text;
    url.dispatchEvent(new Event("input", { bubbles: true }));
    url.focus();
  }

  /** @param {ClipboardEvent} event */
  function paste(event) {
    const lines = splitLines(event.clipboardData?.getData("text/plain") ?? "");
    const isInField = event.target instanceof Element && event.target.closest("input, textarea, dialog") !== null;
    if (isInField && (event.target !== url || lines.length < 2)) return;
    event.preventDefault();
    if (lines.length > 1) shortenMany(me, lines.join("\n"));
    else enter(lines[0] ?? "");
  }

  /** @param {AbortSignal} signal ends when the page that shows the card is left */
  function visit(signal) {
    // The bookmarklet fills the form in. Only its user sends it, since any site can open such an address.
    if (chosen("url")) {
      enter(chosen("url"));
      options.title.value = chosen("title");
      choose({ url: "", title: "" }, { replaces: true });
    }
    // Whoever came to look at a filtered list does not want a phone's keyboard over it.
    url.autofocus = parseAddress().query.size === 0;
    document.addEventListener("paste", paste, { signal });
    result.visit(signal);
  }
  return { visit, element: h("section", { className: "card create", ariaLabel: "Shorten a link" }, element, result.element) };
}
