// Start-up, the address bar and the keyboard shortcuts.

import { changes } from "./chat/conversations.js";
import { chatTitle, leaveChat, showChat, startChat } from "./chat/view.js";
import { toast } from "./dialogs.js";
import { byId } from "./dom.js";
import { focusSearch, startDrawer } from "./drawer.js";
import { watchHealth } from "./health.js";
import { draw as drawSidebar, startSidebar } from "./sidebar.js";

const onDashboard = () => location.hash === "#/dashboard";

function showTitle() {
  byId("title").textContent = onDashboard() ? "Dashboard" : chatTitle();
}

async function navigate() {
  byId("chat").hidden = onDashboard();
  byId("dashboard").hidden = !onDashboard();
  byId("open-dashboard").ariaCurrent = onDashboard() ? "page" : null;
  drawSidebar();
  if (onDashboard()) {
    leaveChat();
    showTitle();
    const { showDashboard } = await import("./dashboard/view.js");
    await showDashboard();
  } else {
    await showChat(location.hash.match(/^#\/chat\/([0-9a-f]{32})$/)?.[1]);
    showTitle();
  }
}

function shortcut(event) {
  if (!(event.ctrlKey || event.metaKey) || document.querySelector("dialog")) return;
  const key = event.key.toLowerCase();
  if (key === "k") focusSearch();
  else if (key === "o" && event.shiftKey) location.hash = "#/";
  else return;
  event.preventDefault();
}

startDrawer();
startSidebar();
startChat();
watchHealth();
changes.addEventListener("asked", showTitle);
changes.addEventListener("stored", showTitle);
byId("skip").addEventListener("click", () => byId(onDashboard() ? "dashboard" : "prompt").focus());
addEventListener("keydown", shortcut);
addEventListener("hashchange", () => navigate().catch(toast));
navigate().catch(toast);
