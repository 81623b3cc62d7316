// How a domain's hosts stand with automatic certificates.
import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { dateTime } from "../lib/format.js";
import { live } from "../lib/live.js";
import { badge, notice, table } from "../lib/widgets.js";

/** @type {Record<Schemas["Certificate"]["status"], [string, Tone]>} */
const certificateStatuses = {
  current: ["Current", "good"],
  pending: ["Being ordered", "accent"],
  failing: ["Failing", "danger"],
  file: ["From a file", "neutral"],
};

/**
 * Returns a card that is absent from a cluster which orders none.
 * @param {string} domain
 * @param {AbortSignal} signal
 */
export function certificatesCard(domain, signal) {
  /** @param {Schemas["Certificate"]} certificate */
  const cells = ({ host, status, expires_at, next_order_at }) => [
    h("span", "strong", host),
    badge(...certificateStatuses[status]),
    expires_at ? dateTime(expires_at) : h("span", "muted", "It has none"),
    next_order_at && dateTime(next_order_at),
  ];
  const card = live(api.listCertificates, signal, ({ certificates }) => {
    const own = certificates.filter((certificate) => certificate.domain === domain);
    return [
      ...own.map(({ host, problem }) => problem && notice("danger", h("strong", "", `No certificate could be got for ${host}: `), `${problem}.`)),
      own.length > 0 && h("section", "card flush",
        h("div", "card-head", h("h2", "", "Certificates")),
        table(["Host", "State", "Expires", "Next order"], own, cells)),
    ];
  }, { maxAgeMs: 3000, className: "stack" });
  return card.element;
}
