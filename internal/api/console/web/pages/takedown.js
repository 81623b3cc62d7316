import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { fill, h, painter } from "../lib/dom.js";
import { count, dateTime } from "../lib/format.js";
import { exactInput, field, form, submitButton } from "../lib/forms.js";
import { toast } from "../lib/toast.js";
import { button, facts, heading, notice } from "../lib/widgets.js";
import { linkAddress, shortName, statusBadge, statuses } from "./link-parts.js";

export function takedownPage() {
  const url = exactInput({ name: "url", inputMode: "url", required: true, autofocus: true, placeholder: "Paste the reported link" });
  const found = h("div", { ariaLive: "polite" });
  async function find() {
    fill(found);
    fill(found, verdictCard(await api.getLink(await api.resolve(url.value.trim()))));
  }
  return [
    heading("Takedown", "Find any account’s link and stop it on every node. Looking it up is not a click, and its owner cannot undo what you do."),
    h("section", "card", form(find, () => url, field("Short link or code", url, { className: "hero", beside: submitButton("Find") }))),
    found,
  ];
}

/** @param {Link} first */
function verdictCard(first) {
  const card = h("section", "card stack verdict");
  const site = /^https?:/.test(first.long_url) ? new URL(first.long_url).hostname : "";

  /** @type {(moderation: Moderation, outcome: string) => () => Promise<void>} */
  const moderate = (moderation, outcome) => async () => {
    paint(await api.updateLink(first, { moderation }));
    toast(outcome);
  };
  async function blockSite() {
    const blocked = await ask({
      title: `Block ${site}?`,
      content: [h("p", "", "Every link to this site or its subdomains stops working, in every account, and no new ones can be made. The blocklist page undoes it.")],
      verb: "Block the site",
      dangerous: true,
      submit: () => api.block([site]),
    });
    if (!blocked) return;
    toast(`Blocked ${site}`);
    paint(await api.getLink(first));
  }
  /** @type {(link: Link) => void} */
  const paint = painter(card, (link) => [
    h("h2", "name", h("a", { href: linkAddress(link) }, shortName(link)), statusBadge(link)),
    facts([
      // Not a link: it has been reported.
      ["Destination", h("code", "", link.long_url)],
      ...link.rules.map((rule, i) => /** @type {[string, Child]} */ ([`Rule ${i + 1}`, h("code", "", rule.long_url)])),
      ["Kind", link.editable && h("a", { href: linkAddress(link) }, "Editable: its history has earlier destinations")],
      ["Title", link.title && h("bdi", "", link.title)],
      ["Account", h("a", { href: `#/accounts/${encodeURIComponent(link.account)}` }, link.account)],
      ["Created", `${dateTime(link.created_at)}${link.created_by && ` by ${link.created_by}`}`],
      ["Followed", count(link.clicks_total, "time")],
    ]),
    link.status !== "active" && notice(statuses[link.status].tone, statuses[link.status].meaning),
    h("div", "actions",
      link.moderation !== "blocked" && button("Take it down", moderate("blocked", "Taken down"), { icon: "ban", className: "destructive" }),
      link.moderation !== "" && button(link.moderation === "flagged" ? "Remove the warning" : "Restore it", moderate("", "Restored"), { icon: "play" }),
      link.moderation !== "flagged" && button("Warn visitors", moderate("flagged", "Flagged"), { icon: "flag" }),
      site && button("Block the whole site", blockSite, { icon: "globe" })),
  ]);
  paint(first);
  return card;
}
