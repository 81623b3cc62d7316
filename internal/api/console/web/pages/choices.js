// Selects whose choices come from the cluster. No page waits for them, so each still opens while there is no leader.
import * as api from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { plainChoice, select } from "../lib/forms.js";
import { watch } from "../lib/store.js";

/**
 * Replaces a select's choices, and keeps what its user chose.
 * @param {HTMLSelectElement} control
 * @param {[value: string, label: string][]} choices
 * @param {string} usual
 */
function offer(control, choices, usual) {
  const options = () => [...control.options];
  if (JSON.stringify(options().map(({ value, text }) => [value, text])) === JSON.stringify(choices)) return;
  const kept = control.length > 0 && choices.some(([value]) => value === control.value) ? control.value : usual;
  fill(control, ...choices.map(([value, label]) => h("option", { value, defaultSelected: value === usual }, label)));
  if (choices.some(([value]) => value === kept)) control.value = kept;
}

/**
 * Returns a choice of domains, which stays hidden unless there is more than one.
 * @param {AbortSignal} signal
 * @param {object} choice
 * @param {string} [choice.none] names the choice ""
 * @param {string} [choice.value]
 * @param {Identity} [choice.creator] has it offer only where they may create, and start at their default
 * @param {(domain: Domain | undefined) => void} [choice.changed] is told once the domains are known, and of each change
 */
export function domainSelect(signal, { none, value = "", creator, changed }) {
  const control = select("domain", value ? [plainChoice(value)] : []);
  control.hidden = !value;
  /** @type {Domain[]} */
  let offered = [];
  const tell = () => changed?.(offered.find(({ name }) => name === control.value));
  control.addEventListener("change", tell);
  watch(api.listDomains, signal, ({ data }) => {
    if (!data) return;
    offered = data.domains.filter(({ accounts }) => !creator || accounts.length === 0 || accounts.includes(creator.account));
    const usual = creator && (offered.find(({ name }) => name === creator.default_domain) ?? offered[0]);
    const choices = offered.map(({ name }) => plainChoice(name));
    offer(control, none ? [["", none], ...choices] : choices, value || (usual?.name ?? ""));
    control.hidden = offered.length < 2 && !value;
    tell();
  });
  return control;
}

/**
 * Returns a choice of accounts, for admins.
 * @param {AbortSignal} signal
 * @param {string} value
 * @param {[value: string, label: string][]} others come first
 */
export function accountSelect(signal, value, others = []) {
  const control = select("account", [others.find(([other]) => other === value) ?? plainChoice(value)]);
  watch(api.listAccounts, signal, ({ data }) => data && offer(control, [...others, ...data.accounts.map(({ name }) => plainChoice(name))], value));
  return control;
}
