// Follow a growing answer, unless the user has scrolled up to read.

import { byId } from "../dom.js";

const NEAR = 40;
const scroller = byId("scroller");
let following = true;
let lastTop = 0;

const distanceToEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

export function scrollToEnd() {
  following = true;
  scroller.scrollTop = byId("welcome").hidden ? scroller.scrollHeight : 0;
  lastTop = scroller.scrollTop;
}

export function startFollowing() {
  const showButton = () => (byId("to-end").hidden = following || distanceToEnd() < 5 * NEAR);
  scroller.addEventListener("scroll", () => {
    const moved = scroller.scrollTop - lastTop;
    // The browser's own rounding moves it by a pixel when a turn is added.
    if (Math.abs(moved) < 2) return;
    if (moved > 0) following ||= distanceToEnd() < NEAR;
    else following &&= distanceToEnd() < 2;
    lastTop = scroller.scrollTop;
    showButton();
  });
  // A panel that the user opens must stay under their pointer.
  scroller.addEventListener(
    "click",
    (event) => event.target.closest("summary, [aria-expanded]") && (following = false),
  );
  const sizes = new ResizeObserver(() => {
    if (following) scrollToEnd();
    showButton();
  });
  sizes.observe(byId("turns"));
  sizes.observe(scroller);
  byId("to-end").addEventListener("click", scrollToEnd);
}
