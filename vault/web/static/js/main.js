// Opens the view that the address names, and keeps it fresh.
//
// A view module exports `open(parameters, attempt)`, which gives `element` and, as it needs them,
// `refresh()` to fetch its data and `showStats(stats)`.

import { writes } from "./actions.js";
import { acceptInvitation, get, inOrder } from "./api.js";
import { locale } from "./i18n.js";
import { follow } from "./live.js";
import { currentRoute, keepInAddress } from "./router.js";
import { buildShell, focusHeading, showConnection, showStats, showTrouble, showView, TITLES } from "./shell.js";
import { listenForShortcuts, press } from "./shortcuts.js";
import { applyTheme } from "./theme.js";

let view;
let stats;

const refreshStats = inOrder(
  () => get("stats"),
  (answer) => {
    stats = answer;
    showStats(stats);
    view.showStats?.(stats);
  },
);

/** Run something that fetches, and show its failure if it has one. */
async function attempt(load) {
  try {
    await load();
    showTrouble(null);
  } catch (error) {
    showTrouble(error);
  }
}

async function refresh() {
  await attempt(() => view.refresh?.());
  // Counting takes longer than a page of entries, so nothing waits for it.
  refreshStats().catch(showTrouble);
}

async function openView() {
  const asked = location.hash;
  const route = currentRoute();
  const name = Object.hasOwn(TITLES, route.view) ? route.view : "home";
  const { open } = await import(`./views/${name}.js`);
  if (view && location.hash !== asked) return;
  view = open(route.parameters, attempt);
  showView(name, view.element);
  if (stats) view.showStats?.(stats);
}

document.documentElement.lang = locale;
applyTheme();
buildShell();
listenForShortcuts();
addEventListener("hashchange", async () => {
  await attempt(openView);
  focusHeading();
  // A link may lead straight to a view's search or to its new memory.
  const { view: name, parameters } = currentRoute();
  if (["/", "n"].includes(parameters.press)) {
    keepInAddress(name, { ...parameters, press: "" });
    press(parameters.press);
  }
  await refresh();
});
writes.addEventListener("done", refresh);
const opened = openView();
follow(() => opened.then(refresh), showConnection);
acceptInvitation();
