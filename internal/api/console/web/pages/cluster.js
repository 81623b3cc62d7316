import * as api from "../lib/api.js";
import { h, painter } from "../lib/dom.js";
import { ago, capital, count, sentence } from "../lib/format.js";
import { poll } from "../lib/http.js";
import { badge, facts, heading, notice } from "../lib/widgets.js";

const refreshMs = 2000;

/** @type {Record<ClusterNode["status"], Tone>} */
const tones = { healthy: "good", lagging: "warning", unreachable: "danger" };

/** @param {View} view */
export async function clusterPage({ signal }) {
  const summary = h("div", { className: "stack", role: "status" });
  const nodes = h("ul", "nodes");
  const paintSummary = painter(summary, (/** @type {[Tone, string, string][]} */ findings) =>
    findings.map(([tone, headline, text]) => notice(tone, h("strong", "", headline), " ", text)));
  const paintNodes = painter(nodes, (/** @type {ClusterNode[]} */ members) => {
    const newest = Math.max(...members.map((node) => node.applied_index));
    return members.map((node) => nodeCard(node, newest));
  });
  async function refresh() {
    const cluster = await api.getCluster();
    paintSummary(assess(cluster));
    paintNodes(cluster.nodes.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })));
  }
  await refresh();
  poll(refreshMs, signal, refresh);
  return [heading(h("span", "name", "Cluster", h("span", "live", "Live")), "Every node serves every link. Changes need a majority of the voters."), summary, nodes];
}

/**
 * @param {Cluster} cluster
 * @returns {[tone: Tone, headline: string, text: string][]}
 */
function assess({ leader, nodes, failure_tolerance: spare, aliases_frozen: frozen }) {
  const unwell = nodes.filter((node) => node.status !== "healthy").length;
  const margin = spare > 0 ? `Writes go on if ${count(spare, "voter")} ${spare === 1 ? "fails" : "fail"}.` : "If one voter fails now, writes stop.";
  /** @type {ReturnType<typeof assess>} */
  const findings = [];
  if (!leader) findings.push(["danger", "The cluster cannot take writes now; your links still work.", "It elects a leader once most voters reach each other."]);
  else if (unwell > 0) findings.push(["warning", `${count(unwell, "node needs", "nodes need")} attention.`, margin]);
  else findings.push(["good", nodes.length === 1 ? "The one node is healthy." : `All ${nodes.length} nodes are healthy.`, margin]);
  if (frozen) findings.push(["warning", "New aliases are frozen after a restore.", "Once you accept what it lost, run skiff cluster unfreeze-aliases."]);
  return findings;
}

/**
 * @param {ClusterNode} node
 * @param {number} newest the furthest that any node has applied the log
 */
function nodeCard(node, newest) {
  const behind = newest - node.applied_index;
  const reachable = node.status !== "unreachable";
  return h("li", "card stack",
    h("div", "card-head", h("h2", "name", node.name, node.leader && badge("Leader", "accent")), badge(capital(node.status), tones[node.status])),
    facts([
      ["Role", capital(node.role)],
      ["Lag", !reachable ? "Unknown" : behind > 0 ? `${count(behind, "entry", "entries")} behind` : "None"],
      ["Last heard", !reachable && (node.last_contact ? ago(node.last_contact) : "Never")],
      ["Address", h("code", "", node.address)],
      ["Version", node.version],
    ]),
    node.problem && h("p", `problem ${tones[node.status]}`, sentence(node.problem)));
}
