// The API and the command line have their own names for things. Its messages are shown with those on the screen.
import { sentence } from "./format.js";

/** @type {Record<string, string>} */
export const labels = {
  alias_characters: "Aliases may have",
  any_case: "Any letter case",
  audit_retention_days: "Days of audit trail",
  base_url: "Address",
  bot_clicks_total: "Clicks of bots",
  brand_color: "Colour of its pages",
  brand_name: "Name on its pages",
  click_detail_days: "Days of detail",
  clicks_total: "Clicks",
  clicks_used: "Clicks used",
  compatible_paths: "Answer at their usual paths too",
  count_clicks: "Count clicks",
  created_at: "Created",
  created_by: "Created by",
  creates_per_minute: "Links a minute",
  date_order: "Dates",
  default_domain: "Default domain",
  default_lifetime_seconds: "Days until new links expire",
  edge_ttl_seconds: "Seconds that a CDN keeps a redirect",
  expires_at: "Expires",
  forward_path: "Pass the rest of the path on",
  forward_query: "Pass the visitor’s query on",
  gone_url: "Stopped links lead to",
  interval_seconds: "Hours between fetches",
  long_url: "Long link",
  map_domain: "Rename domains",
  max_aliases: "Aliases",
  max_clicks: "Click limit",
  max_lifetime_seconds: "Days that a link lives at most",
  max_stopped_links: "Most links that an update may stop",
  min_alias_length: "Shortest alias",
  not_found_url: "Unknown codes lead to",
  purge_secret: "Purge secret",
  purge_url: "Purge URL",
  redirect_status: "Redirect",
  reserved_words: "Reserved words",
  root_url: "Home page leads to",
  short_url: "Short link",
  starts_at: "Starts",
};

/** @type {[RegExp, string][]} */
const phrases = [
  [/; skiff \w+ (list|get) shows .*/, ""],
  [/; skiff link restore brings it back/, ", from where it can be restored"],
  [/with skiff domain add( https:[^\s,]+)?/, "under Domains"],
  [/with:? skiff domain update \S+ --editable allowed/, "under Domains"],
  [/\bthe os\b/, "the system"],
  [/with skiff account create/, "under Accounts"],
  [/repeat it with the same Idempotency-Key or check first/, "check before you send anything else"],
  [/repeat it with the same Idempotency-Key/, "send it again as it is, which makes no second link"],
  [/\bdate_order=dmy\b/g, "“Dates: Day first”"],
  [/\bdate_order=mdy\b/g, "“Dates: Month first”"],
  [/\bmap_domain=(\S*[^\s,;.])/g, "$1 under “Rename domains”"],
  [/\bcolumn=(\w+)=NAME/g, "$1 under “Columns”"],
  [/\btz=(\S*[^\s,;.])/g, "$1 under “Time zone”"],
  [/\bsheet=NAME/g, "its name under “Sheet”"],
  [/\bformat=(\S*[^\s,;.])/g, "$1 under “Format”"],
];

/** What stands in quotes is the user's own text. */
const quoted = /("(?:[^"\\]|\\.)*")/;
const nameOfField = /(?<![\w/=.-])[a-z]+(?:_[a-z]+)+(?![\w/=-])/g;

/** @param {string} message */
export function inScreenWords(message) {
  /** @param {string} text */
  const translate = (text) =>
    phrases
      .reduce((sofar, [pattern, words]) => sofar.replace(pattern, words), text)
      .replace(nameOfField, (name) => (labels[name] ? `“${labels[name]}”` : name));
  return sentence(message.split(quoted).map((part, i) => (i % 2 === 0 ? translate(part) : part)).join(""));
}

/**
 * Returns the names of fields that a message of the API may be about, the likeliest first.
 * @param {string} message
 */
export function fieldsIn(message) {
  const own = message.split(quoted).filter((_, i) => i % 2 === 0).join(" ");
  const subject = /^(?:the |an? )?([a-z]+)/.exec(own)?.[1] ?? "";
  return [...(own.match(nameOfField) ?? []), subject, `${subject}s`];
}

/**
 * Returns the user's own texts that a message of the API repeats.
 * @param {string} message
 */
export const quotesIn = (message) => message.split(quoted).filter((_, i) => i % 2 === 1).map((quote) => quote.slice(1, -1));
