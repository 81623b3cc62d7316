// What surrounds every page once someone is signed in: the navigation, and the routing between pages.
import { banner } from "./banner.js";
import { fill, h } from "./lib/dom.js";
import { plainChoice, select } from "./lib/forms.js";
import { refusal } from "./lib/http.js";
import { icon } from "./lib/icons.js";
import { arrive, parseAddress } from "./lib/place.js";
import { hasRole, nameOf, runsCluster } from "./lib/rights.js";
import { allLoaded } from "./lib/store.js";
import { toast } from "./lib/toast.js";
import { button, emptyState, linkButton } from "./lib/widgets.js";
import { accountPage } from "./pages/account.js";
import { accountsPage } from "./pages/accounts.js";
import { auditPage } from "./pages/audit.js";
import { backupsPage } from "./pages/backups.js";
import { binPage } from "./pages/bin.js";
import { blocklistPage } from "./pages/blocklist.js";
import { clusterPage } from "./pages/cluster.js";
import { domainPage } from "./pages/domain.js";
import { domainsPage } from "./pages/domains.js";
import { importPage } from "./pages/import.js";
import { personalKeysPage } from "./pages/keys.js";
import { linkPage } from "./pages/link.js";
import { linksPage } from "./pages/links.js";
import { overviewPage } from "./pages/overview.js";
import { settingsPage } from "./pages/settings.js";
import { tagPage, tagsPage } from "./pages/tags.js";
import { takedownPage } from "./pages/takedown.js";
import { toolsPage } from "./pages/tools.js";
import { webhooksPage } from "./pages/webhooks.js";

/** @typedef {(view: View) => Child[]} Page */
/**
 * @typedef {object} Section
 * @property {string} path
 * @property {string} label
 * @property {import("./lib/icons.js").IconName} icon
 * @property {Page} page
 * @property {Page} [detail] the page of one of its things
 * @property {(me: Identity) => boolean} [isFor]
 * @property {"Account" | "Admin"} [group]
 */

/** @param {Identity} me */
const managesOnlyItsTeam = (me) => me.role === "manager" && !me.admin;
/** @type {Page} */
const teamPage = (view) => accountPage({ ...view, subject: view.me.account });

/** @type {Section[]} */
const sections = [
  { path: "", label: "Overview", icon: "chart", page: overviewPage },
  { path: "links", label: "Links", icon: "link", page: linksPage, detail: linkPage },
  { path: "tags", label: "Tags", icon: "tag", page: tagsPage, detail: tagPage },
  { path: "import", label: "Import", icon: "upload", page: importPage, isFor: (me) => hasRole(me, "contributor") },
  { path: "bin", label: "Bin", icon: "trash", page: binPage },
  { path: "tools", label: "Tools", icon: "plug", page: toolsPage, group: "Account", isFor: (me) => hasRole(me, "contributor") },
  { path: "keys", label: "My keys", icon: "key", page: personalKeysPage, group: "Account", isFor: (me) => me.personal },
  { path: "webhooks", label: "Webhooks", icon: "send", page: webhooksPage, group: "Account", isFor: (me) => me.role === "manager" || me.admin },
  { path: "team", label: "Team", icon: "people", page: teamPage, group: "Account", isFor: managesOnlyItsTeam },
  { path: "audit", label: "Audit trail", icon: "history", page: auditPage, group: "Account", isFor: managesOnlyItsTeam },
  { path: "accounts", label: "Accounts", icon: "people", page: accountsPage, detail: accountPage, group: "Admin" },
  { path: "domains", label: "Domains", icon: "globe", page: domainsPage, detail: domainPage, group: "Admin" },
  { path: "takedown", label: "Takedown", icon: "flag", page: takedownPage, group: "Admin", isFor: runsCluster },
  { path: "blocklist", label: "Blocklist", icon: "ban", page: blocklistPage, group: "Admin" },
  { path: "audit", label: "Audit trail", icon: "history", page: auditPage, group: "Admin" },
  { path: "cluster", label: "Cluster", icon: "nodes", page: clusterPage, group: "Admin" },
  { path: "backups", label: "Backups", icon: "archive", page: backupsPage, group: "Admin" },
  { path: "settings", label: "Settings", icon: "sliders", page: settingsPage, group: "Admin" },
];

/** @type {Page} */
const missingPage = () => [
  h("h1", "unseen", "Page not found"),
  emptyState("search", "There is no such page", "The address is wrong, or your role may not open it.", linkButton("Go to your links", "#/links")),
];

/**
 * @param {Identity} me
 * @param {object} actions
 * @param {() => Promise<void>} actions.signOut
 * @param {(account: string) => Promise<void>} actions.switchTo
 * @param {(next: Identity | null) => void} actions.follow is told when the session stands for someone else, or for other rights
 * @param {AbortSignal} session
 */
export function shell(me, { signOut, switchTo, follow }, session) {
  const allowed = sections.filter((section) => (me.admin || section.group !== "Admin") && (section.isFor?.(me) ?? true));
  const tabs = new Map(allowed.map((section) => [section, h("a", { href: `#/${section.path}` }, icon(section.icon), section.label)]));
  const main = h("main", { tabIndex: -1 });
  let visit = new AbortController();

  async function route() {
    if (session.aborted) return;
    visit.abort();
    const { signal } = (visit = new AbortController());
    const { scroll, focus } = arrive();
    const { path, subject } = parseAddress();
    const section = allowed.find((candidate) => candidate.path === (path === "statistics" ? "" : path));
    tabs.forEach((tab, its) => (tab.ariaCurrent = its === section ? "page" : null));
    document.querySelectorAll("dialog").forEach((open) => open.close());
    document.title = `${subject || section?.label || "Page not found"} · Skiff`;
    const page = (subject ? section?.detail : section?.page) ?? missingPage;
    fill(main, ...page({ me, subject, signal, session }));
    /** @type {HTMLElement} */ (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
    if (section) tabs.get(section)?.scrollIntoView({ block: "nearest", inline: "center" });
    scrollTo(0, 0);

    if (scroll === 0 && !focus) return;
    await allLoaded();
    if (signal.aborted || scrollY > 0) return;
    [...main.querySelectorAll("a")].find((link) => link.getAttribute("href") === focus)?.focus({ preventScroll: true });
    scrollTo(0, scroll);
  }
  addEventListener("hashchange", route, { signal: session });
  session.addEventListener("abort", () => visit.abort());
  // The first page takes the focus, so the shell must be on the screen by then.
  queueMicrotask(route);

  const menu = [...tabs].flatMap(([section, tab], i) => [section.group !== allowed[i - 1]?.group && h("span", "group", section.group), tab]);
  return h("div", "shell",
    h("header", "rail",
      button("Skip to the content", () => main.focus(), { className: "skip" }),
      h("a", { className: "brand", href: "#/" }, h("img", { src: "logo.svg", alt: "" }), "Skiff"),
      me.accounts.length > 1 && accountSwitcher(me, switchTo),
      h("nav", { ariaLabel: "Sections" }, ...menu),
      h("div", "who",
        h("div", "", h("strong", { title: me.key_name }, nameOf(me)), h("span", "", `${me.account} · ${me.role}`)),
        button("Sign out", signOut, { icon: "leave", className: "quiet square" }))),
    h("div", "content", banner(me, follow, session), main));
}

/**
 * @param {Identity} me
 * @param {(account: string) => Promise<void>} switchTo
 */
function accountSwitcher(me, switchTo) {
  const control = select("account", me.accounts.map(plainChoice), me.account);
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
