import * as api from "../lib/api.js";
import { copy, copyButton } from "../lib/copy.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { paint } from "../lib/paint.js";
import { watch } from "../lib/store.js";
import { linkButton } from "../lib/widgets.js";
import { linkAddress, outsideLink, shortName, statusBadge } from "./link-parts.js";
import { qrCode } from "./qr.js";

/** Shows the link that was made last, for as long as it exists. */
export function resultPanel() {
  const element = h("div", { role: "status" });
  /** @type {Link | undefined} */
  let made;
  let isCopied = false;
  let page = AbortSignal.abort();
  let watching = new AbortController();

  function draw() {
    if (!made) return paint(element);
    const qr = qrCode(made);
    const headline = made.status === "active" ? `Your link is ready${isCopied ? ", and copied" : ""}` : "Your newest link";
    paint(element, h("div", { className: "result", key: made.short_url },
      h("div", "",
        h("p", "made", icon("check"), headline, made.status !== "active" && statusBadge(made)),
        h("p", "fresh", outsideLink(made.short_url, shortName(made))),
        h("p", "destination", made.long_url),
        h("div", "actions",
          copyButton(made.short_url, { className: "primary small" }),
          linkButton("Clicks", linkAddress(made), "chart", "small"),
          ...qr.downloads)),
      qr.image));
  }

  function follow() {
    const link = made;
    watching.abort();
    watching = new AbortController();
    if (!link) return;
    watch(() => api.getLink(link), AbortSignal.any([page, watching.signal]), ({ data, error }) => {
      made = error?.reason === "not_found" ? undefined : (data ?? made);
      if (!made) watching.abort();
      draw();
    });
  }

  return {
    element,
    /** @param {Link} link */
    show(link) {
      [made, isCopied] = [link, false];
      draw();
      follow();
      // Not awaited: a browser may ask its user first.
      copy(link.short_url).then((copied) => {
        isCopied = copied;
        draw();
      });
    },
    /** @param {AbortSignal} signal */
    visit(signal) {
      [page, made] = [signal, undefined];
      draw();
    },
  };
}
