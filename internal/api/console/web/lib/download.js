// Files that the console makes itself.
import { h } from "./dom.js";

/**
 * A spreadsheet would run a cell that starts like a formula, so that gets the apostrophe which marks text.
 * @param {string} text
 */
function cell(text) {
  const safe = /^[=+\-@\t\r]/.test(text) ? `'${text}` : text;
  return /[",\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

/**
 * Has the browser save a table.
 * @param {string} name
 * @param {string[][]} rows
 */
export function saveCSV(name, rows) {
  const byteOrderMark = "\ufeff";
  const file = new Blob([byteOrderMark, ...rows.map((row) => `${row.map(cell).join(",")}\r\n`)], { type: "text/csv" });
  const href = URL.createObjectURL(file);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
