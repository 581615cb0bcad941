// On a narrow screen the sidebar is a drawer over the page.

import { byId } from "./dom.js";

const isOpen = () => document.body.classList.contains("menu-open");

function setOpen(open) {
  if (open === isOpen()) return;
  document.body.classList.toggle("menu-open", open);
  document.querySelector("main").inert = open;
  byId("open-menu").setAttribute("aria-expanded", open);
  byId(open ? "close-menu" : "open-menu").focus();
}

export function startDrawer() {
  const close = () => setOpen(false);
  byId("open-menu").addEventListener("click", () => setOpen(true));
  byId("close-menu").addEventListener("click", close);
  byId("scrim").addEventListener("click", close);
  byId("sidebar").addEventListener("click", (event) => event.target.closest("a") && close());
  byId("sidebar").addEventListener("keydown", (event) => event.key === "Escape" && close());
  addEventListener("popstate", close);
  matchMedia("(max-width: 50rem)").addEventListener("change", close);
}

export function focusSearch() {
  if (byId("open-menu").offsetParent) setOpen(true);
  byId("search").focus();
}
