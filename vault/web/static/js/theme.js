// Light or dark: as the system is, or the page that holds this one in a frame, until the person chooses.

const THEME = "memvault.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

function hostsTheme() {
  const scheme = frameElement && getComputedStyle(frameElement).colorScheme;
  return ["light", "dark"].includes(scheme) ? scheme : "";
}

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? hostsTheme();
}

export function switchTheme() {
  const given = hostsTheme() || (system.matches ? "dark" : "light");
  const other = (localStorage.getItem(THEME) ?? given) === "dark" ? "light" : "dark";
  if (other === given) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, other);
  applyTheme();
}
