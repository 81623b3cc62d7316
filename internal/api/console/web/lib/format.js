// Numbers and times follow the browser's locale and time zone. Words are English.

/** @param {number} value */
export const number = (value) => value.toLocaleString();

/**
 * @param {number} value
 * @param {string} one
 */
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

/** @param {string} time */
export const dateTime = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** @param {string} time */
export const date = (time) => new Date(time).toLocaleDateString([], { dateStyle: "medium" });

/** @param {number} time */
export const clockTime = (time) => new Date(time).toLocaleTimeString([], { timeStyle: "medium" });

export const secondsPerHour = 60 * 60;
export const secondsPerDay = 24 * secondsPerHour;

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds % secondsPerDay === 0) return count(seconds / secondsPerDay, "day");
  if (seconds % secondsPerHour === 0) return count(seconds / secondsPerHour, "hour");
  return seconds % 60 === 0 ? count(seconds / 60, "minute") : count(seconds, "second");
}

/**
 * Splits a list of words that have no spaces, however they were separated.
 * @param {string} text
 */
export const splitWords = (text) => text.split(/[\s,;]+/).filter(Boolean);

/** @param {string} text */
export const splitLines = (text) => text.split(/[\r\n]+/).map((line) => line.trim()).filter(Boolean);

export const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/**
 * Says how long ago something was, or after a month, on what date.
 * @param {string} time
 */
export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${count(minutes, "minute")} ago`;
  if (minutes < 24 * 60) return `${count(Math.floor(minutes / 60), "hour")} ago`;
  return minutes < 30 * 24 * 60 ? `${count(Math.floor(minutes / (24 * 60)), "day")} ago` : date(time);
}

/**
 * Returns a time as a datetime-local input holds it.
 * @param {Date} time
 */
export const localInput = (time) => new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

/** @param {string} url */
export const withoutScheme = (url) => url.replace(/^https?:\/\//, "");

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * Makes a sentence of a message from the API. One that starts with a field's name or a value keeps its spelling.
 * @param {string} message
 */
export const sentence = (message) => (/^[a-z]+ /.test(message) ? capital(message) : message) + (/[.?!]$/.test(message) ? "" : ".");

/**
 * Writes tags with commas between them, and in quotes those that would not survive that.
 * @param {string[]} tags
 */
export const joinTags = (tags) => tags.map((tag) => (/[,"]/.test(tag) ? `"${tag.replaceAll('"', '""')}"` : tag)).join(", ");

/**
 * Undoes joinTags.
 * @param {string} text
 */
export const splitTags = (text) =>
  Array.from(text.matchAll(/\s*"((?:[^"]|"")*)"\s*(?=,|$)|[^,]+/g), ([plain, quoted]) => (quoted?.replaceAll('""', '"') ?? plain).trim()).filter(Boolean);
