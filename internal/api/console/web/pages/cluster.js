import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, capital, count, sentence, withoutScheme } from "../lib/format.js";
import { live } from "../lib/live.js";
import { badge, facts, finding, heading } from "../lib/widgets.js";

const maxAgeMs = 2000;
/** @type {Record<ClusterNode["status"], Tone>} */
const tones = { healthy: "good", lagging: "warning", unreachable: "danger" };

/** @param {View} view */
export function clusterPage({ signal }) {
  const state = live(api.getCluster, signal, (cluster, { isStale }) => {
    const nodes = cluster.nodes.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    const newest = Math.max(...nodes.map((node) => node.applied_index));
    return [
      h("div", { className: "stack", role: "status" }, ...(isStale ? [elsewhere(nodes)] : assess(cluster))),
      h("ul", "nodes", ...nodes.map((node) => nodeCard(node, newest, isStale))),
    ];
  }, { maxAgeMs, className: "stack" });
  const title = h("span", "name", "Cluster", h("span", "live", "Live"));
  return [heading(title, "Every node serves every link. Changes need a majority of the voters."), state.element];
}

/** @param {ClusterNode[]} nodes */
function elsewhere(nodes) {
  const others = nodes.filter(({ url }) => url && url !== location.origin);
  const links = others.map(({ name, url }) => h("li", "", h("a", { href: `${url}${location.pathname}#/cluster` }, `${name}: ${url}`)));
  return finding("warning", "The node that serves this page does not answer.", "The states below are old.",
    others.length > 0 && " Any other node can say how the cluster is now:", h("ul", "", ...links));
}

/** @param {Cluster} cluster */
function assess({ leader, nodes, failure_tolerance: spare, aliases_frozen: frozen }) {
  const unwell = nodes.filter((node) => node.status !== "healthy").length;
  const margin = spare > 0 ? `Writes go on if ${count(spare, "voter fails", "voters fail")}.` : "If one voter fails now, writes stop.";
  const findings = [];
  if (!leader) findings.push(finding("danger", "There is no leader.", "One is elected once most voters reach each other."));
  else if (unwell > 0) findings.push(finding("warning", `${count(unwell, "node needs", "nodes need")} attention.`, margin));
  else findings.push(finding("good", nodes.length === 1 ? "The one node is healthy." : `All ${nodes.length} nodes are healthy.`, margin));
  if (frozen) findings.push(finding("warning", "New aliases are frozen after a restore.", "Once you accept what it lost, run skiff cluster unfreeze-aliases."));
  return findings;
}

/**
 * @param {ClusterNode} node
 * @param {number} newest the furthest that any node has applied the log
 * @param {boolean} isStale
 */
function nodeCard(node, newest, isStale) {
  const behind = newest - node.applied_index;
  const reachable = node.status !== "unreachable";
  const status = isStale ? badge(`Was ${node.status}`) : badge(capital(node.status), tones[node.status]);
  return h("li", { className: "card stack", key: node.id },
    h("div", "card-head", h("h2", "name", node.name, node.leader && !isStale && badge("Leader", "accent")), status),
    facts([
      ["Role", capital(node.role)],
      ["Lag", !reachable || isStale ? "Unknown" : behind > 0 ? `${count(behind, "entry", "entries")} behind` : "None"],
      ["Last heard", !reachable && (node.last_contact ? ago(node.last_contact) : "Never")],
      ["Address", h("code", "", node.address)],
      ["API", node.url && h("code", "", withoutScheme(node.url))],
      ["Version", node.version],
    ]),
    node.problem && h("p", `problem ${tones[node.status]}`, sentence(node.problem)));
}
