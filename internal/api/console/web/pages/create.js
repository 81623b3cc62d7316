import * as api from "../lib/api.js";
import { copy, copyButton } from "../lib/copy.js";
import { fill, h, randomID } from "../lib/dom.js";
import { checkField, exactInput, field, form, input, select, submitButton } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { domainSelect, linkOptions } from "./link-options.js";
import { linkAddress, outsideLink, shortName } from "./link-parts.js";
import { qrCode } from "./qr.js";
import { rulesEditor } from "./rules.js";

/**
 * Returns the form that shortens a link, and below it the last link that it made.
 * @param {View} view
 * @param {() => void} created
 */
export function createCard({ me, signal, query }, created) {
  // Whoever came to look at a filtered list does not want a phone's keyboard over it.
  const url = exactInput({ name: "long_url", inputMode: "url", enterKeyHint: "go", required: true, autofocus: query.size === 0, placeholder: "Paste a long link" });
  const alias = exactInput({ name: "alias", placeholder: "spring-sale" });
  const editable = input({ name: "editable" });
  const kind = checkField("Editable", editable, "You can change where it leads later. Its preview page tells visitors so");
  kind.hidden = true;
  /** @param {Domain | undefined} chosen */
  function offerKinds(chosen) {
    kind.hidden = !chosen || chosen.editable === "never";
    editable.checked = editable.defaultChecked = chosen?.editable === "default";
  }
  const forwardPath = input({ name: "forward_path" });
  const rules = rulesEditor([]);
  const domain = domainSelect({ creator: me, chosen: offerKinds });
  const redirect = select("redirect_status", [["302", "302 Found"], ["307", "307 Temporary"], ["301", "301 Moved for good"], ["308", "308 Permanent"]], "302");
  const options = linkOptions();
  const result = h("div", { role: "status" });
  const more = h("details", "", h("summary", "", "Alias, expiry and more"),
    h("div", "fields",
      field("Alias", alias, { hint: "Leave it empty for a random code" }),
      field("Domain", domain),
      ...options.fields.slice(0, -1),
      field("Redirect", redirect, { hint: "Browsers remember 301 and 308" }),
      ...options.fields.slice(-1),
      checkField("Pass the rest of the path on", forwardPath, "/bug/123 then leads to the destination with /123"),
      kind,
      rules.element),
    h("div", "actions", submitButton("Shorten with these options", "")));

  // Sending the same draft again after a failure reuses its key, so that it cannot make two links.
  let attempt = { draft: "", key: "" };
  async function create() {
    const draft = {
      long_url: url.value.trim(),
      alias: alias.value.trim(),
      domain: domain.value,
      redirect_status: Number(redirect.value),
      forward_path: forwardPath.checked,
      rules: rules.read(),
      editable: kind.hidden ? null : editable.checked,
      ...options.read(),
    };
    if (attempt.draft !== JSON.stringify(draft)) attempt = { draft: JSON.stringify(draft), key: randomID() };
    const link = await api.createLink(draft, attempt.key);
    attempt = { draft: "", key: "" };
    element.reset();
    rules.clear();
    if (draft.domain) domain.value = draft.domain;
    redirect.value = "302";
    more.open = false;
    url.focus();
    const headline = h("p", "made", icon("check"), "Your link is ready");
    fill(result, resultPanel(link, headline));
    created();
    // Not awaited: a browser may ask its user first.
    copy(link.short_url).then((copied) => copied && headline.append(", and copied"));
  }

  /** @param {import("../lib/http.js").Refusal} refused */
  function blame(refused) {
    const inRule = rules.blame(refused);
    if (inRule) return inRule;
    if (refused.reason === "invalid_url" || (refused.reason === "blocked_domain" && rules.read().length === 0)) return url;
    if (["alias_taken", "invalid_alias", "reserved_alias", "alias_quota"].includes(refused.reason)) return alias;
    return options.blame(refused);
  }

  const element = form(create, blame, field("Long link", url, { className: "hero", beside: submitButton("Shorten") }), more);
  document.addEventListener("paste", (event) => {
    if (event.target instanceof Element && event.target.closest("input, textarea, dialog")) return;
    event.preventDefault();
    url.value = event.clipboardData?.getData("text/plain").trim() ?? "";
    url.focus();
  }, { signal });
  return h("section", { className: "card create", ariaLabel: "Shorten a link" }, element, result);
}

/**
 * @param {Link} link
 * @param {HTMLElement} headline
 */
function resultPanel(link, headline) {
  const qr = qrCode(link);
  return h("div", "result",
    h("div", "",
      headline,
      h("p", "fresh", outsideLink(link.short_url, shortName(link))),
      h("p", "destination", link.long_url),
      h("div", "actions",
        copyButton(link.short_url, { className: "primary small" }),
        h("a", { className: "button small", href: linkAddress(link) }, icon("chart"), "Clicks"),
        ...qr.downloads)),
    qr.image);
}
