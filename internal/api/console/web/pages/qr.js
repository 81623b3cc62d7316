import * as api from "../lib/api.js";
import { dialog } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { field, input, select } from "../lib/forms.js";
import { refusal } from "../lib/http.js";
import { icon } from "../lib/icons.js";
import { button } from "../lib/widgets.js";

/**
 * @param {Link} link
 * @param {Query} style
 */
export function qrCode(link, style = {}) {
  /** @param {"png" | "svg"} format */
  function download(format) {
    const name = format.toUpperCase();
    const href = api.qrAddress(link, { ...style, format });
    const ariaLabel = `Download the QR code as ${name}`;
    return h("a", { className: "button small", href, download: `${link.code}.${format}`, ariaLabel }, icon("download"), name);
  }
  return {
    image: h("img", { className: "qr", src: api.qrAddress(link, { ...style, format: "svg" }), alt: `QR code for ${link.short_url}` }),
    downloads: [download("png"), download("svg")],
  };
}

/**
 * Opens a dialog in which a QR code gets its size, margin, colours and level of correction.
 * @param {Link} link
 */
export function styleQRCode(link) {
  const size = input({ name: "size", type: "number", min: "64", max: "4096", value: "1024" });
  const margin = input({ name: "margin", type: "number", min: "0", max: "16", value: "4" });
  const color = input({ name: "color", type: "color", value: "#000000" });
  const background = input({ name: "background", type: "color", value: "#ffffff" });
  const level = select("level", [["L", "Low (7%)"], ["M", "Medium (15%)"], ["Q", "Quartile (25%)"], ["H", "High (30%)"]], "Q");
  const fields = h("div", "fields",
    field("Size", size, { hint: "In pixels" }), field("Margin", margin, { hint: "In squares. Scanners want 4" }),
    field("Colour", color), field("Background", background),
    field("Error correction", level, { hint: "How much may be covered or torn" }));
  const preview = h("div", { className: "code-card", ariaLive: "polite" });
  const downloads = h("span", "tools");
  let latest = 0;
  async function draw() {
    const turn = ++latest;
    const style = { size: size.value, margin: margin.value, color: color.value, background: background.value, level: level.value };
    // An image cannot say why it was refused.
    const problem = await api.checkQRCode(link, style).then(() => "", (error) => refusal(error).message);
    if (turn !== latest) return;
    const qr = qrCode(link, style);
    fill(preview, problem ? h("p", "error", problem) : qr.image);
    fill(downloads, ...(problem ? [] : qr.downloads));
  }
  fields.onchange = draw;
  draw();
  return dialog("Style the QR code", (close) => [fields, preview, h("div", "actions", downloads, button("Close", close))]);
}
