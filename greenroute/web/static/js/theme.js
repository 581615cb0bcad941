// A classic script, so that the chosen theme is in place before the first paint.
(() => {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");

  function apply() {
    root.dataset.theme = localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
    dispatchEvent(new Event("themechange"));
  }

  addEventListener("click", (event) => {
    if (event.target.id !== "theme") return;
    const dark = root.dataset.theme !== "dark";
    // Choosing what the system has goes back to following the system.
    if (dark === system.matches) localStorage.removeItem("theme");
    else localStorage.setItem("theme", dark ? "dark" : "light");
    apply();
  });
  system.addEventListener("change", apply);
  apply();
})();
