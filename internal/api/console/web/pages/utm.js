// Builds the parameters by which a site's analytics tell campaigns apart.
import { fill, h } from "../lib/dom.js";
import { exactInput, field } from "../lib/forms.js";

const parameters = [
  { name: "utm_source", label: "Source", example: "newsletter" },
  { name: "utm_medium", label: "Medium", example: "email" },
  { name: "utm_campaign", label: "Campaign", example: "spring-sale" },
  { name: "utm_term", label: "Term", example: "sailing course" },
  { name: "utm_content", label: "Content", example: "top-banner" },
];

/** @param {string} url */
function split(url) {
  const [, front = "", query = "", fragment = ""] = /^([^?#]*)\??([^#]*)(.*)$/s.exec(url) ?? [];
  return { front, query, fragment };
}

/**
 * Sets parameters, or with "" removes them. The rest of the address stays as it was written, since some sites sign it.
 * @param {string} url
 * @param {[name: string, value: string][]} changed
 */
function withParameters(url, changed) {
  if (changed.length === 0) return url;
  const { front, query, fragment } = split(url);
  const kept = query.split("&").filter((pair) => pair && !changed.some(([name]) => pair.split("=")[0] === name));
  const added = changed.filter(([, value]) => value).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  const pairs = [...kept, ...added];
  return front + (pairs.length > 0 ? `?${pairs.join("&")}` : "") + fragment;
}

/**
 * Returns fields that show a link's parameters until they are typed in, and then overrule them.
 * @param {HTMLInputElement} url
 */
export function utmBuilder(url) {
  /** @type {Set<HTMLInputElement>} */
  const touched = new Set();
  const controls = parameters.map(({ name, example }) => exactInput({ name, placeholder: example }));
  const preview = h("p", "hint");
  const read = () => withParameters(url.value.trim(), controls.filter((control) => touched.has(control)).map(({ name, value }) => [name, value.trim()]));

  function show() {
    const given = new URLSearchParams(split(url.value.trim()).query);
    for (const control of controls) {
      if (!touched.has(control)) control.value = given.get(control.name) ?? "";
    }
    fill(preview, touched.size > 0 && url.value.trim() && h("span", "", "It leads to ", h("code", "", read())));
  }
  url.addEventListener("input", show);
  for (const control of controls) {
    control.addEventListener("input", () => {
      touched.add(control);
      show();
    });
  }

  /** Forgets what was typed into fields that have been emptied. */
  function reset() {
    for (const control of controls.filter(({ value }) => value === "")) touched.delete(control);
    show();
  }
  const fields = h("div", "fields five", ...controls.map((control, i) => field(parameters[i]?.label ?? "", control)));
  return { element: h("fieldset", "wide", h("legend", "", "Campaign (UTM parameters)"), fields, preview), read, reset };
}
