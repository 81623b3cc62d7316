import * as api from "../lib/api.js";
import { agree, ask } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { count, dateTime } from "../lib/format.js";
import { exactInput, field, form, select, submitButton } from "../lib/forms.js";
import { Refusal, address, refusal } from "../lib/http.js";
import { live } from "../lib/live.js";
import { choose, chosen } from "../lib/place.js";
import { toast } from "../lib/toast.js";
import { button, facts, heading, notice } from "../lib/widgets.js";
import { accountAddress } from "./accounts.js";
import { blockEntries } from "./blocklist.js";
import { tellStopped, unlessDeleted } from "./link-actions.js";
import { linkAddress, shortName, statusBadge, statusNotice, statuses } from "./link-parts.js";

/** @param {View} view */
export function takedownPage({ signal }) {
  const url = exactInput({ name: "url", inputMode: "url", required: true, autofocus: true, placeholder: "Paste the reported link", value: chosen("link") });
  const found = h("div", { className: "stack", ariaLive: "polite" });
  let showing = new AbortController();

  async function find() {
    showing.abort();
    showing = new AbortController();
    const shown = AbortSignal.any([signal, showing.signal]);
    fill(found);
    if (url.value.trim() !== chosen("link")) choose({ link: url.value.trim() });
    const { foreignHost, matches } = await lookUp(url.value);
    fill(found,
      foreignHost && notice("warning", h("strong", "", `${foreignHost} is not a host of this cluster.`),
        " The report may be meant for another service. These are the links here that have the same code."),
      ...matches.map((match) => verdictCard(match, shown)));
  }
  const search = form(find, () => url, field("Short link or code", url, { className: "hero", beside: submitButton("Find") }));
  if (url.value) queueMicrotask(() => search.requestSubmit());
  return [
    heading("Takedown", "Find any account’s link and stop it on every node. Looking it up is not a click, and its owner cannot undo what you do."),
    h("section", "card", search),
    found,
  ];
}

/**
 * Reports write a link so that nobody follows it by a slip, or in the brackets of a mail.
 * @param {string} text
 */
const refang = (text) =>
  text
    .trim()
    .replace(/^[<("'“]+|[>)"'”.,;]+$/g, "")
    .replace(/[[({](\.|dot)[\])}]/gi, ".")
    .replace(/\[(:|:\/\/|\/)\]/g, "$1")
    .replace(/^h(?:xx|\*\*)p/i, "http");

/**
 * Finds the link that a short URL stands for, or the links on all domains that a bare code may.
 * @param {string} reported
 */
async function lookUp(reported) {
  const text = refang(reported);
  const [, host = "", path = text] = /^(?:https?:\/\/([^/]+)|([^/]*[.:][^/]*)(?=\/))\/?(.*)$/i.exec(text)?.filter((part) => part !== undefined) ?? [];
  const { domains } = await api.listDomains();
  /** @param {string} name */
  const plain = (name) => (URL.canParse(`http://${name}`) ? new URL(`http://${name}`).hostname : name).replace(/^www\.|\.$/g, "");
  const isOwn = domains.some((domain) => [domain.name, ...domain.hosts].some((own) => plain(own) === plain(host)));
  const foreignHost = host && !isOwn ? host : "";

  const tries = isOwn ? [api.resolve(text)] : domains.map((domain) => api.resolve(`${domain.base_url}/${path}`));
  const answers = await Promise.all(tries.map((answer) => answer.catch(refusal)));
  const failure = answers.find((answer) => answer instanceof Refusal && answer.reason !== "not_found");
  if (failure) throw failure;
  const matches = answers.flatMap((answer) => (answer instanceof Refusal ? [] : [answer]));
  if (matches.length > 0) return { foreignHost, matches };
  const cause = foreignHost ? `${foreignHost} is not a host of this cluster, and no link here` : `no link on ${isOwn ? host : "any domain"}`;
  throw new Refusal("not_found", `${cause} has the code "${path}"; generated codes are case-sensitive`);
}

/**
 * Says what blocks a link beside a takedown, or returns "".
 * @param {Link} link
 */
async function otherBlock(link) {
  if (link.status !== "blocked" || link.moderation === "blocked") return "";
  const { suspended } = await api.getAccount(link.account);
  return suspended ? `its account, ${link.account}, is suspended` : "its destination is on the blocklist";
}

/**
 * @param {LinkName} name
 * @param {AbortSignal} signal
 */
function verdictCard(name, signal) {
  async function load() {
    const link = await api.getLink(name);
    return { link, cause: await otherBlock(link) };
  }
  const card = live(load, signal, ({ link, cause }) => {
    const site = /^https?:/.test(link.long_url) && URL.canParse(link.long_url) ? new URL(link.long_url).hostname : "";
    const entries = address("#/blocklist", { q: site.split(".").slice(-2).join(".") });
    return [
      h("h2", "name", h("a", { href: linkAddress(link) }, shortName(link)), statusBadge(link)),
      reportedFacts(link),
      cause
        ? notice("danger", `Visitors are refused, because ${cause}. `, cause.endsWith("blocklist") && h("a", { href: entries }, "See the entries"))
        : statusNotice(link),
      h("div", "actions",
        link.moderation !== "blocked" && button("Take it down", () => moderate(link, "blocked"), { icon: "ban", className: "destructive" }),
        link.moderation !== "" && button(link.moderation === "flagged" ? "Remove the warning" : "Restore it", () => moderate(link, ""), { icon: "play" }),
        link.moderation !== "flagged" && button("Warn visitors", () => moderate(link, "flagged"), { icon: "flag" }),
        site && button("Block the whole site", () => blockSite(link, site), { icon: "globe" })),
    ];
  }, { maxAgeMs: 5000, className: "card stack verdict" });
  return card.element;
}

/** @param {Link} link */
const reportedFacts = (link) =>
  facts([
    // Not a link: it has been reported.
    ["Destination", h("code", "", link.long_url)],
    ...link.rules.map((rule, i) => /** @type {[string, Child]} */ ([`Rule ${i + 1}`, h("code", "", rule.long_url)])),
    ["Kind", link.editable && h("a", { href: linkAddress(link) }, "Editable: its history has earlier destinations")],
    ["Title", link.title && h("bdi", "", link.title)],
    ["Account", h("a", { href: accountAddress(link.account) }, link.account)],
    ["Created", `${dateTime(link.created_at)}${link.created_by && ` by ${link.created_by}`}`],
    ["Followed", count(link.clicks_total, "time")],
  ]);

/**
 * @param {Link} link
 * @param {Moderation} moderation
 */
async function moderate(link, moderation) {
  const reopens = link.moderation === "blocked" && moderation === "flagged";
  const warning = h("p", "", "It is taken down now. With only a warning, visitors can go on to its destination again.");
  if (reopens && !(await agree("Reopen this link with a warning?", "Reopen it", warning))) return;
  const changed = await unlessDeleted(link, api.updateLink(link, { moderation }));
  const undo = () => api.updateLink(link, { moderation: link.moderation });
  if (moderation === "blocked") return tellStopped("Took down", link, undo);
  const cause = await otherBlock(changed);
  if (cause) toast(`Saved, but visitors are still refused, because ${cause}.`, "warning", undo);
  else if (changed.status === "active" || changed.status === "flagged") toast(moderation ? "Flagged" : "Restored", "good", undo);
  else toast(`Saved. ${statuses[changed.status].meaning}`, "warning", undo);
}

/**
 * @param {Link} link
 * @param {string} site
 */
async function blockSite(link, site) {
  const names = site.split(".");
  const isAddress = /^[\d.]+$|:/.test(site);
  const wider = isAddress ? [] : names.slice(1, -1).map((_, i) => names.slice(i + 1).join("."));
  const usual = site.startsWith("www.") ? (wider[0] ?? site) : site;
  const choice = select("site", [site, ...wider].map((name) => [name, `${name} and its subdomains`]), usual);
  const entry = await ask({
    title: "Block the whole site?",
    content: [h("p", "", "Every link to it stops working, in every account, and no new ones can be made."), field("What to block", choice)],
    verb: "Block the site",
    dangerous: true,
    submit: async () => choice.value,
  });
  if (entry) await blockEntries([entry], link);
}
