// Light or dark: the system's choice until the person makes their own.

const THEME = "memvault.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
}

export function switchTheme() {
  const systems = system.matches ? "dark" : "light";
  const other = (localStorage.getItem(THEME) ?? systems) === "dark" ? "light" : "dark";
  if (other === systems) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, other);
  applyTheme();
}
