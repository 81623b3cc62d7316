// Drops the second half of a double click, and an Enter that is pressed twice. Either would land on whatever the first has drawn.

const pauseMs = 500;
const slackPixels = 8;
const controls = "a[href], button, summary, label, input[type=checkbox]";

export function ignoreSecondPresses() {
  /** @type {MouseEvent | undefined} the click that last worked a control */
  let click;
  /** @type {KeyboardEvent | undefined} the key that last did, unless anything was typed since */
  let press;
  let isSecondClick = false;

  /** @param {Event} event */
  function drop(event) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  addEventListener("mousedown", (event) => {
    press = undefined;
    const distance = click ? Math.hypot(event.clientX - click.clientX, event.clientY - click.clientY) : Infinity;
    isSecondClick = distance <= slackPixels && event.timeStamp - (click?.timeStamp ?? 0) < pauseMs;
    if (isSecondClick) drop(event);
  }, true);

  addEventListener("click", (event) => {
    const isOfKeyboard = event.detail === 0;
    if (isOfKeyboard) return;
    if (isSecondClick) drop(event);
    else click = event.target instanceof Element && event.target.closest(controls) ? event : undefined;
  }, true);

  addEventListener("keydown", (event) => {
    const { key, target } = event;
    const isOnButton = target instanceof HTMLButtonElement;
    const works = (key === "Enter" && !(target instanceof HTMLTextAreaElement)) || (key === " " && isOnButton);
    if (!works || event.isComposing) press = undefined;
    else if (event.repeat || (press && event.timeStamp - press.timeStamp < pauseMs)) drop(event);
    else press = event;
  }, true);

  addEventListener("input", () => (press = undefined), true);
}
