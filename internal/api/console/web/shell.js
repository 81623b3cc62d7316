// What surrounds every page once someone is signed in: navigation, routing and the outage banner.
import * as api from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { select } from "./lib/forms.js";
import { news, poll, refusal } from "./lib/http.js";
import { icon } from "./lib/icons.js";
import { hasRole, runsCluster } from "./lib/rights.js";
import { toast } from "./lib/toast.js";
import { button, emptyState, failedState, loading, notice } from "./lib/widgets.js";
import { accountPage } from "./pages/account.js";
import { accountsPage } from "./pages/accounts.js";
import { auditPage } from "./pages/audit.js";
import { binPage } from "./pages/bin.js";
import { blocklistPage } from "./pages/blocklist.js";
import { campaignPage } from "./pages/campaign.js";
import { clusterPage } from "./pages/cluster.js";
import { domainsPage } from "./pages/domains.js";
import { importPage } from "./pages/import.js";
import { personalKeysPage } from "./pages/keys.js";
import { linkPage } from "./pages/link.js";
import { linksPage } from "./pages/links.js";
import { tagsPage } from "./pages/tags.js";
import { takedownPage } from "./pages/takedown.js";
import { webhooksPage } from "./pages/webhooks.js";

/** @typedef {(view: View) => Child[] | Promise<Child[]>} Page */
/** @typedef {{path: string, label: string, icon: import("./lib/icons.js").IconName, page: Page, detail?: Page, isFor?: (me: Identity) => boolean, admin?: true}} Section */

/** @param {Identity} me */
const managesOnlyItsTeam = (me) => me.role === "manager" && !me.admin;

/** @type {Section[]} */
const sections = [
  { path: "links", label: "Links", icon: "link", page: linksPage, detail: linkPage },
  { path: "statistics", label: "Statistics", icon: "chart", page: campaignPage },
  { path: "tags", label: "Tags", icon: "tag", page: tagsPage },
  { path: "import", label: "Import", icon: "upload", page: importPage, isFor: (me) => hasRole(me, "contributor") },
  { path: "bin", label: "Bin", icon: "trash", page: binPage },
  { path: "keys", label: "My keys", icon: "key", page: personalKeysPage, isFor: (me) => me.personal },
  { path: "webhooks", label: "Webhooks", icon: "send", page: webhooksPage, isFor: (me) => me.role === "manager" || me.admin },
  { path: "team", label: "Team", icon: "people", page: (view) => accountPage({ ...view, subject: view.me.account }), isFor: managesOnlyItsTeam },
  { path: "audit", label: "Audit trail", icon: "history", page: auditPage, isFor: managesOnlyItsTeam },
  { path: "accounts", label: "Accounts", icon: "people", page: accountsPage, detail: accountPage, admin: true },
  { path: "domains", label: "Domains", icon: "globe", page: domainsPage, admin: true },
  { path: "takedown", label: "Takedown", icon: "flag", page: takedownPage, admin: true, isFor: runsCluster },
  { path: "blocklist", label: "Blocklist", icon: "ban", page: blocklistPage, admin: true },
  { path: "audit", label: "Audit trail", icon: "history", page: auditPage, admin: true },
  { path: "cluster", label: "Cluster", icon: "nodes", page: clusterPage, admin: true },
];

/** @type {Page} */
const missingPage = () => [
  h("h1", "unseen", "Page not found"),
  emptyState("search", "There is no such page", "The address is wrong, or your role may not open it.", h("a", { className: "button", href: "#/links" }, "Go to your links")),
];

/**
 * @param {Identity} me
 * @param {{signOut: () => Promise<void>, switchTo: (account: string) => Promise<void>}} actions
 * @param {AbortSignal} session
 */
export function shell(me, { signOut, switchTo }, session) {
  const allowed = sections.filter((section) => (me.admin || !section.admin) && (section.isFor?.(me) ?? true));
  const tabs = new Map(allowed.map((section) => [section, h("a", { href: `#/${section.path}` }, icon(section.icon), section.label)]));
  const main = h("main", { tabIndex: -1 });
  let visit = new AbortController();

  async function route() {
    visit.abort();
    const { signal } = (visit = new AbortController());
    const { path, subject, query } = parseAddress();
    const section = allowed.find((candidate) => candidate.path === path);
    tabs.forEach((tab, its) => (tab.ariaCurrent = its === section ? "page" : null));
    document.querySelectorAll("dialog").forEach((open) => open.close());
    document.title = `${subject || section?.label || "Page not found"} · Skiff`;
    fill(main, loading());
    let content;
    try {
      content = await ((subject ? section?.detail : section?.page) ?? missingPage)({ me, subject, query, signal });
    } catch (error) {
      content = [h("h1", "unseen", section?.label), failedState(refusal(error), route)];
    }
    if (signal.aborted) return;
    fill(main, ...content);
    /** @type {HTMLElement} */ (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
    if (section) tabs.get(section)?.scrollIntoView({ block: "nearest", inline: "center" });
    scrollTo(0, 0);
  }
  addEventListener("hashchange", route, { signal: session });
  session.addEventListener("abort", () => visit.abort());
  route();

  const firstAdmin = allowed.find((section) => section.admin);
  return h("div", "shell",
    button("Skip to the content", () => main.focus(), { className: "skip" }),
    h("header", "rail",
      h("a", { className: "brand", href: "#/links" }, h("img", { src: "logo.svg", alt: "" }), "Skiff"),
      me.accounts.length > 1 && accountSwitcher(me, switchTo),
      h("nav", { ariaLabel: "Sections" }, ...[...tabs].flatMap(([section, tab]) => [section === firstAdmin && h("span", "group", "Admin"), tab])),
      h("div", "who",
        h("div", "", h("strong", { title: me.key_name }, me.key_name || me.account), h("span", "", `${me.account} · ${me.role}`)),
        button("Sign out", signOut, { icon: "leave", className: "quiet square" }))),
    h("div", "content", outageBanner(session), main));
}

/**
 * @param {Identity} me
 * @param {(account: string) => Promise<void>} switchTo
 */
function accountSwitcher(me, switchTo) {
  const control = select("account", me.accounts.map((name) => [name, name]), me.account);
  control.className = "switcher";
  control.ariaLabel = "Switch account";
  control.onchange = async () => {
    try {
      await switchTo(control.value);
    } catch (error) {
      control.value = me.account;
      toast(refusal(error).message, "danger");
    }
  };
  return control;
}

/** Reads #/SECTION/SUBJECT?QUERY. */
function parseAddress() {
  const [, path, subject = "", query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  try {
    return { path: path || "links", subject: decodeURIComponent(subject), query: new URLSearchParams(query) };
  } catch {
    return { path: "", subject: "", query: new URLSearchParams() };
  }
}

/**
 * Says when calls fail for a passing reason, and announces "recovered" once a read through the leader works again.
 * @param {AbortSignal} signal
 */
function outageBanner(signal) {
  const banner = h("div", { className: "banner", role: "alert" });
  const outages = {
    unavailable: notice("warning", h("strong", "", "The cluster cannot take writes now; your links still work."), " This page recovers by itself."),
    offline: notice("warning", h("strong", "", "The console cannot reach Skiff."), " Check your connection. This page keeps trying."),
  };
  for (const [reason, message] of Object.entries(outages)) {
    news.addEventListener(reason, () => message.isConnected || fill(banner, message), { signal });
  }
  poll(1000, signal, async () => {
    if (!banner.hasChildNodes()) return;
    await api.listLinks({ limit: "1" });
    fill(banner);
    news.dispatchEvent(new Event("recovered"));
  });
  return banner;
}
