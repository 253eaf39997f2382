// What surrounds every view: the navigation, the switches and the notices.

import { fill, h } from "./dom.js";
import { reloadWithDrafts } from "./drafts.js";
import { chooseOtherLanguage, counted, number, otherLanguage, said, t } from "./i18n.js";
import { icon } from "./icons.js";
import { button, iconButton, notice } from "./parts.js";
import { link } from "./router.js";
import { switchTheme } from "./theme.js";
import { toasts } from "./toast.js";

export const TITLES = {
  home: t("Home"),
  memories: t("Memories"),
  agent: t("What the agent sees"),
  review: t("Review"),
  history: t("History"),
  skills: t("Skills"),
  sessions: t("Past sessions"),
  connections: t("Connections"),
  overview: t("Overview"),
};

const counts = {
  home: h("span.count.waiting", { title: t("Something is failing") }),
  memories: h("span.count"),
  review: h("span.count.waiting"),
  skills: h("span.count"),
  connections: h("span.count.waiting", { title: t("Sync has a problem") }),
  overview: h("span.count.waiting", { title: t("One of Hermes's files is too full") }),
};
const tabs = Object.entries(TITLES).map(([view, title]) =>
  h("a", { href: link(view), "data-view": view }, icon(view), h("span", title), counts[view]),
);
const folder = h("span.folder");
const connection = h("span.connection");
const trouble = h(".notices", { role: "alert" });
const problems = h(".notices");
const stage = h(".stage");

export function buildShell() {
  document.body.append(
    button(t("Skip to the content"), focusHeading, { class: "button skip" }),
    h(
      "header.sidebar",
      h(".brand", h("img", { src: "icon.svg", alt: "" }), h("div", h("strong", "memvault"), folder)),
      h("nav", { "aria-label": t("Views") }, tabs),
      h(
        ".switches",
        connection,
        button(otherLanguage.name, switchLanguage, { lang: otherLanguage.code }),
        iconButton("theme", t("Switch between light and dark"), switchTheme),
      ),
    ),
    h("main", trouble, problems, stage),
    toasts,
  );
}

function switchLanguage() {
  chooseOtherLanguage();
  reloadWithDrafts();
}

export function showView(name, element) {
  document.title = `${TITLES[name]} · memvault`;
  for (const tab of tabs) tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
  requestAnimationFrame(centreCurrentTab);
  fill(stage, element);
}

/** At phone width the tabs scroll sideways. */
function centreCurrentTab() {
  const tab = tabs.find((tab) => tab.ariaCurrent);
  tab.parentNode.scrollLeft = tab.offsetLeft - (innerWidth - tab.offsetWidth) / 2;
}

export function focusHeading() {
  stage.querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

export function showStats(stats) {
  fill(folder, stats.name);
  folder.title = stats.folder;
  const numbers = { memories: stats.entries, review: stats.reviews, skills: stats.skills };
  for (const [view, count] of Object.entries(numbers)) fill(counts[view], count > 0 && number(count));
  fill(counts.home, stats.failures > 0 && "!");
  fill(counts.connections, stats.sync?.problem && !stats.sync.offline && "!");
  fill(counts.overview, Object.values(stats.hermes).some(({ used, limit }) => used > limit) && "!");
  requestAnimationFrame(centreCurrentTab);
  counts.review.title = counted(stats.reviews, "{n} review is waiting", "{n} reviews are waiting");
  fill(
    problems,
    stats.problems.map((problem) => notice(said(problem))),
  );
}

export function showConnection(error) {
  connection.classList.toggle("lost", Boolean(error));
  fill(connection, error ? t("Offline") : t("Live"));
  if (error || trouble.dataset.offline) showTrouble(error);
  trouble.dataset.offline = error ? "yes" : "";
}

export function showTrouble(error) {
  // Said anew, the same words would be read out again at every retry.
  if (trouble.textContent !== (error?.message ?? "")) fill(trouble, error && notice(error.message));
}
