// Line drawings on a grid of 24.
const paths = {
  alert: "M12 4 3 20h18zM12 10v4M12 17v.1",
  archive: "M4 5h16v4H4zM5.5 9v10h13V9M10 13h4",
  back: "M14 6l-6 6 6 6",
  ban: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM6 6l12 12",
  chart: "M5 20v-6M12 20V5M19 20V10",
  check: "M5 13l4 4L19 7",
  close: "M6 6l12 12M18 6 6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  edit: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  flag: "M5 21V4h14l-3 4.5 3 4.5H5",
  globe: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM3 12h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18z",
  history: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2",
  key: "M8 12a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM11 13l9-9M17 7l3 3",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  link: "M9 15l6-6M11 6l1-1a4.9 4.9 0 0 1 7 7l-1 1M13 18l-1 1a4.9 4.9 0 0 1-7-7l1-1",
  list: "M9 6h11M9 12h11M9 18h11M4.5 6v.1M4.5 12v.1M4.5 18v.1",
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  nodes: "M4 4h16v6H4zM4 14h16v6H4zM8 7v.1M8 17v.1",
  pause: "M9 5v14M15 5v14",
  people: "M9 4a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7zM3 20a6 5.5 0 0 1 12 0M16 4.5a3.3 3.3 0 0 1 0 6M18 15a5.5 5.5 0 0 1 3 5",
  play: "M7 5v14l12-7z",
  plug: "M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4",
  plus: "M12 5v14M5 12h14",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l4 4",
  send: "M20 4 4 11l6 3 3 6zM10 14l10-10",
  sliders: "M4 7h9M17 7h3M4 17h3M11 17h9M15 5a2 2 0 1 0 0 4 2 2 0 0 0 0-4zM9 15a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  tag: "M4 4h8l8 8-8 8-8-8zM8.5 8.5v.1",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
};

/** @typedef {keyof typeof paths} IconName */

/**
 * Returns a decoration, which screen readers skip.
 * @param {IconName} name
 */
export const icon = (name) => svg("0 0 24 24", "icon", paths[name]);

/**
 * @param {string} viewBox
 * @param {string} className
 * @param {string} path
 */
export function svg(viewBox, className, path) {
  const namespace = "http://www.w3.org/2000/svg";
  const drawing = document.createElementNS(namespace, "svg");
  drawing.setAttribute("viewBox", viewBox);
  drawing.setAttribute("class", className);
  drawing.ariaHidden = "true";
  drawing.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", path);
  return drawing;
}
