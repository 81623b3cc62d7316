// A link's rules: how they read, how they are edited, and how they are tried.
import * as api from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { dateTime, joinTags, localInput, splitTags } from "../lib/format.js";
import { exactInput, field, form, input, plainChoice, select, submitButton } from "../lib/forms.js";
import { button, notice, table } from "../lib/widgets.js";

/** @typedef {keyof Rule["when"]} Fact */

/** @type {Record<Fact, {label: string, example?: string}>} those without an example are times */
const facts = {
  os: { label: "System", example: "ios, android, windows, macos, linux" },
  device: { label: "Device", example: "desktop, mobile, tablet, tv" },
  country: { label: "Country", example: "DE, AT" },
  language: { label: "Language", example: "de, pt-BR" },
  query: { label: "Query", example: "utm_source=poster" },
  after: { label: "From" },
  before: { label: "Until" },
};
const factNames = /** @type {Fact[]} */ (Object.keys(facts));

/** @type {(rule: Rule) => [Fact, string[]][]} */
const conditionsOf = (rule) => factNames.flatMap((fact) => (rule.when[fact] ? [[fact, [rule.when[fact]].flat()]] : []));

/** @param {Rule} rule */
export function whenText(rule) {
  /** @type {(condition: [Fact, string[]]) => string} */
  const text = ([fact, values]) => `${facts[fact].label} ${(facts[fact].example ? values : values.map(dateTime)).join(" or ")}`;
  return conditionsOf(rule).map(text).join(" · ");
}

/**
 * Returns a list of rules that can be added to, ordered and removed.
 * @param {Rule[]} rules
 */
export function rulesEditor(rules) {
  const list = h("ol", "rules");
  /** @type {Map<Element, ReturnType<typeof ruleEditor>>} */
  const editors = new Map();
  const inOrder = () => [...list.children].flatMap((item) => editors.get(item) ?? []);
  const adding = button("Add a rule", () => add({ when: { os: [] }, long_url: "" }).focus(), { icon: "plus", className: "small" });
  /** @param {Rule} rule */
  function add(rule) {
    const editor = ruleEditor(rule, () => adding.focus());
    editors.set(list.appendChild(editor.element), editor);
    return editor;
  }
  rules.forEach(add);
  const hint = h("p", "hint", "They send some visitors elsewhere. The first that matches wins.");
  return {
    element: h("fieldset", "wide", h("legend", "", "Rules"), hint, list, adding),
    read: () => inOrder().map((editor) => editor.read()),
    clear: () => fill(list),
    /** @param {Refusal} refused names a rule by its number */
    blame: (refused) => inOrder()[Number(/^Rule (\d+):/.exec(refused.message)?.[1]) - 1]?.blame(refused),
  };
}

/**
 * @param {Rule} rule
 * @param {() => void} removed
 */
function ruleEditor(rule, removed) {
  const rows = h("div", "conditions");
  /** @type {Map<Element, ReturnType<typeof conditionEditor>>} */
  const editors = new Map();
  const conditions = () => [...rows.children].flatMap((row) => editors.get(row) ?? []);
  /** @param {[Fact, string[]]} condition */
  function add(condition) {
    const editor = conditionEditor(condition, () => url.focus());
    editors.set(rows.appendChild(editor.element), editor);
    return editor;
  }
  conditionsOf(rule).forEach(add);
  const unused = () => factNames.find((fact) => !conditions().some((editor) => editor.read()[0] === fact)) ?? "query";

  const url = exactInput({ name: "rule_url", inputMode: "url", required: true, value: rule.long_url });
  const raise = button("Move up", () => {
    element.previousElementSibling?.before(element);
    url.focus();
  }, { className: "quiet small raise" });
  const remove = button("Remove the rule", () => {
    element.remove();
    removed();
  }, { className: "quiet small risky" });
  const extend = button("Add a condition", () => add([unused(), []]).value.focus(), { className: "quiet small" });
  const element = h("li", "", rows, field("Leads to", url), h("div", "tools", extend, raise, remove));
  return {
    element,
    focus: () => conditions()[0]?.value.focus(),
    /** @returns {Rule} */
    read() {
      /** @type {Partial<Record<Fact, string[]>>} */
      const when = {};
      for (const [fact, values] of conditions().map((editor) => editor.read())) when[fact] = [...(when[fact] ?? []), ...values];
      return { when, long_url: url.value.trim() };
    },
    /** @param {Refusal} refused */
    blame(refused) {
      const isQuoted = (/** @type {string} */ value) => refused.message.includes(`"${value}"`);
      const quoted = conditions().find((editor) => editor.read()[1].some(isQuoted));
      return refused.reason === "invalid_url" ? url : (quoted?.value ?? url);
    },
  };
}

/**
 * Values that are not touched are read back exactly, also those that the field cannot show.
 * @param {[Fact, string[]]} condition
 * @param {() => void} removed
 */
function conditionEditor([first, values], removed) {
  const choice = select("fact", factNames.map((name) => [name, facts[name].label]), first);
  const value = exactInput({ name: "values", required: true });
  const fact = () => /** @type {Fact} */ (choice.value);
  function fit() {
    value.type = facts[fact()].example ? "text" : "datetime-local";
    value.placeholder = facts[fact()].example ?? "";
  }
  fit();
  choice.onchange = fit;
  value.value = facts[first].example ? joinTags(values) : localInput(new Date(values[0] ?? Date.now()));
  const shown = value.value;
  const remove = button("Remove the condition", () => {
    element.remove();
    removed();
  }, { icon: "close", className: "quiet square" });
  const element = h("div", "condition", field("If", choice), field("Is any of", value, { beside: remove }));
  return {
    element,
    value,
    /** @returns {[Fact, string[]]} */
    read() {
      if (fact() === first && value.value === shown && values.length > 0) return [first, values];
      return [fact(), facts[fact()].example || !value.value ? splitTags(value.value) : [new Date(value.value).toISOString()]];
    },
  };
}

/**
 * Lists a link's destinations in the order in which they are tried.
 * @param {Link} link
 * @param {(url: string) => Child} show
 */
export function rulesTable(link, show) {
  const rows = link.rules.map((rule, i) => [String(i + 1), h("bdi", "", whenText(rule)), show(rule.long_url)]);
  return table(["Rule", "When", "Leads to"], [...rows, ["", "Otherwise", show(link.long_url)]], (cells) => cells);
}

/**
 * Returns a form that asks the cluster where a visitor would go. That is no click.
 * @param {Link} link
 */
export function trialForm(link) {
  /** @type {(fact: Fact) => HTMLSelectElement} */
  const choiceOf = (fact) => select(fact, [["", "Any other"], ...splitTags(facts[fact].example ?? "").map(plainChoice)]);
  const [os, device] = [choiceOf("os"), choiceOf("device")];
  const country = exactInput({ name: "country", placeholder: "DE" });
  const language = exactInput({ name: "language", placeholder: "de" });
  const query = exactInput({ name: "query", placeholder: facts.query.example ?? "" });
  const at = input({ name: "at", type: "datetime-local" });
  const outcome = h("div", { ariaLive: "polite" });
  async function ask() {
    fill(outcome);
    const visitor = { os: os.value, device: device.value, country: country.value, language: language.value, query: query.value };
    const found = await api.resolve(link.short_url, { ...visitor, at: at.value && new Date(at.value).toISOString() });
    const chosen = found.rule ? `Rule ${found.rule} matches` : "No rule matches";
    const stopped = found.status !== "active" && ` The link is ${found.status} then.`;
    fill(outcome, notice(stopped ? "warning" : "good", chosen, found.long_url ? `: ${found.long_url}` : ".", stopped));
  }
  const fields = h("div", "fields",
    field("System", os), field("Device", device), field("Country", country),
    field("Language", language), field("Query", query), field("Time", at, { hint: "Empty is now" }));
  return h("details", "", h("summary", "", "Try a visitor"), form(ask, () => undefined, fields, h("div", "actions", submitButton("Try", "")), outcome));
}
