import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { dateTime, duration, localInput, number } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { live } from "../lib/live.js";
import { badge, finding, heading, table } from "../lib/widgets.js";

/** @typedef {ClusterNode & {backups: Schemas["BackupSchedule"]}} Scheduler */

/** @param {View} view */
export function backupsPage({ signal }) {
  const state = live(api.getCluster, signal, ({ nodes }) => {
    const schedulers = nodes.flatMap(({ backups, ...node }) => (backups ? [{ ...node, backups }] : []));
    return [
      verdict(nodes, schedulers),
      schedulers.length > 0 && h("section", "card flush", table(["Node", "Writes to", "Every", "Keeps", "State"], schedulers, cells)),
    ];
  }, { className: "stack" });
  const [today] = localInput(new Date()).split("T");
  const download = h("a", { className: "button primary", href: api.backupAddress(), download: `skiff-${today}.backup` }, icon("download"), "Download a backup");
  return [
    heading("Backups", "A backup has every link, account and count, as of one moment.", download),
    state.element,
    h("section", "card stack",
      h("h2", "", "Restoring"),
      h("p", "muted", "A backup is restored into an empty data directory, on the command line. Links that were made after it are not in it."),
      h("code", "command", "skiff restore FILE --data-dir DIRECTORY")),
  ];
}

/** @param {Scheduler} node */
const cells = ({ name, leader, backups }) => [
  h("span", "name", h("span", "strong", name), leader && badge("Leader", "accent")),
  h("code", "", backups.to),
  duration(backups.interval_seconds),
  number(backups.keep),
  backups.failing ? badge("Failing", "danger") : badge(leader ? "Writes them" : "Stands by", leader ? "good" : "neutral"),
];

/**
 * @param {ClusterNode[]} nodes
 * @param {Scheduler[]} schedulers
 */
function verdict(nodes, schedulers) {
  const [first] = schedulers;
  if (!first) return finding("warning", "No backups are scheduled.", "Start every node with --backup-to and a directory or an S3 bucket.");
  const last = schedulers.flatMap(({ backups }) => backups.last_at ?? []).toSorted((a, b) => Date.parse(a) - Date.parse(b)).at(-1);
  const newest = last ? `The newest is from ${dateTime(last)}.` : "There is none yet.";
  const failing = schedulers.filter(({ backups }) => backups.failing).map(({ name }) => name);
  const without = nodes.filter((node) => node.url && node.role === "voter" && !node.backups).map(({ name }) => name);
  if (failing.length > 0) return finding("danger", `Backups fail on ${failing.join(", ")}.`, `Its log says why. ${newest}`);
  if (without.length > 0) {
    return finding("warning", `There is no schedule on ${without.join(", ")}.`, `None is made while that leads. ${newest}`);
  }
  if (!last) return finding("warning", "Backups are scheduled.", newest);
  if (Date.now() - Date.parse(last) > 2 * 1000 * first.backups.interval_seconds) return finding("danger", "Backups are overdue.", newest);
  return finding("good", "Backups are up to date.", `${newest} It was read back whole.`);
}
