import { copyButton } from "../lib/copy.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { toast } from "../lib/toast.js";
import { heading, linkButton, table } from "../lib/widgets.js";
import { accountAddress } from "./accounts.js";

/** @param {View} view */
export function toolsPage({ me }) {
  const consoleURL = location.origin + location.pathname;
  const script = `void open(${JSON.stringify(`${consoleURL}#/?`)}+new URLSearchParams({url:location.href,title:document.title}),"_blank","noopener")`;
  /** @param {Event} event */
  function onclick(event) {
    event.preventDefault();
    toast("Drag it to your bookmarks bar, and click it there.", "neutral");
  }
  const bookmarklet = h("a", { className: "button primary", href: `javascript:${encodeURIComponent(script)}`, onclick }, icon("link"), "Shorten with Skiff");
  const keys = me.personal ? "#/keys" : me.admin ? accountAddress(me.account) : me.role === "manager" && "#/team";

  /** @type {[string, string, string][]} */
  const addresses = [
    ["Skiff’s REST API", "Scripts and integrations", `${location.origin}/v1/`],
    ["Shlink’s API", "Its web interface, phone apps and extensions", `${location.origin}/-/shlink`],
    ["YOURLS’s API", "ShareX, n8n, WordPress and PrivateBin", `${location.origin}/-/yourls/yourls-api.php`],
  ];
  return [
    heading("Tools", "Shorten links from where you already are."),
    h("section", "card stack",
      h("h2", "", "Bookmarklet"),
      h("p", "muted", "Drag this to your bookmarks bar. On any page, one click then opens Skiff with that page’s address and title filled in."),
      h("div", "actions", bookmarklet)),
    h("section", "card flush",
      h("div", "card-head",
        h("div", "", h("h2", "", "Apps and scripts"), h("p", "hint", `Each takes one of these addresses and an API key${keys ? "." : ", which a manager can make."}`)),
        keys && linkButton("Make a key", keys, "key")),
      table(["Speaks", "Address", ""], addresses, ([name, users, url]) => [
        h("div", "lines", h("span", "strong", name), h("span", "hint", users)),
        h("code", "", url),
        copyButton(url, { className: "small", about: `the address of ${name}` }),
      ])),
  ];
}
