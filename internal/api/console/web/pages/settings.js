import * as api from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { editor, fieldsCard, labelled } from "../lib/editor.js";
import { secondsPerDay, splitWords } from "../lib/format.js";
import { checkField, exactInput, input } from "../lib/forms.js";
import { runsCluster } from "../lib/rights.js";
import { heading } from "../lib/widgets.js";

/** @param {View} view */
export function settingsPage({ me, signal }) {
  /** @type {(name: string, placeholder: string, step?: string) => HTMLInputElement} */
  const amount = (name, placeholder, step = "1") => input({ name, type: "number", min: "0", step, placeholder });
  const words = exactInput({ name: "reserved_words" });
  const usualLife = amount("default_lifetime_seconds", "Never", "any");
  const longestLife = amount("max_lifetime_seconds", "No limit", "any");
  const countClicks = input({ name: "count_clicks" });
  const detail = amount("click_detail_days", "");
  const retention = amount("audit_retention_days", "For good");
  const edge = amount("edge_ttl_seconds", "It keeps none");
  const purgeURL = exactInput({ name: "purge_url", inputMode: "url" });
  const purgeSecret = input({ name: "purge_secret", type: "password", autocomplete: "new-password", placeholder: "Unchanged" });
  const compatible = input({ name: "compatible_paths" });
  const codes = h("p", "hint");

  /** @param {Settings} settings */
  function show(settings) {
    words.value = settings.reserved_words.join(", ");
    usualLife.value = String(settings.default_lifetime_seconds / secondsPerDay || "");
    longestLife.value = String(settings.max_lifetime_seconds / secondsPerDay || "");
    countClicks.checked = settings.count_clicks;
    detail.value = String(settings.click_detail_days);
    retention.value = String(settings.audit_retention_days || "");
    edge.value = String(settings.edge_ttl_seconds || "");
    purgeURL.value = settings.purge_url;
    purgeSecret.value = "";
    compatible.checked = settings.compatible_paths;
    fill(codes, `Generated codes have ${settings.code_length} characters. That was settled when the cluster was founded.`);
  }
  const read = () => ({
    reserved_words: splitWords(words.value),
    default_lifetime_seconds: Math.round(Number(usualLife.value) * secondsPerDay),
    max_lifetime_seconds: Math.round(Number(longestLife.value) * secondsPerDay),
    count_clicks: countClicks.checked,
    click_detail_days: Number(detail.value),
    audit_retention_days: Number(retention.value),
    edge_ttl_seconds: Number(edge.value),
    purge_url: purgeURL.value.trim(),
    purge_secret: purgeSecret.value,
    compatible_paths: compatible.checked,
  });
  const content = [
    fieldsCard("New links",
      labelled(usualLife, "For those that are given no expiry"),
      labelled(longestLife),
      labelled(words, "With commas. They cannot be aliases"),
      h("div", "wide", codes)),
    fieldsCard("Records",
      labelled(detail, "For how long clicks keep their minute and their breakdowns"),
      labelled(retention),
      checkField("Count clicks", countClicks, "Without it there are no new statistics and no click events")),
    fieldsCard("A CDN in front",
      labelled(edge, "Clicks that it answers are not counted"),
      labelled(purgeURL, "Is told when a link changes"),
      labelled(purgeSecret)),
    fieldsCard("Clients of Shlink and YOURLS",
      checkField("Answer at their usual paths too", compatible, "/rest/… and /yourls-api.php, for clients that take no other path")),
  ];
  const { element } = editor({ load: api.getSettings, signal, show, read, save: runsCluster(me) ? api.updateSettings : undefined, content });
  return [heading("Settings", "They hold for the whole cluster, on every node at once."), element];
}
