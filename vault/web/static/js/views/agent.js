// What the agent sees: the opener, and what a message would recall.

import { get, inOrder, send } from "../api.js";
import { fill, h } from "../dom.js";
import { fileName } from "../format.js";
import { counted, t } from "../i18n.js";
import { icon } from "../icons.js";
import { afterTyping, empty, entryLink, field, heading, meter, notice, primaryButton, select } from "../parts.js";

const SIGNALS_SHOWN = 3;
const PASSED_OVER_SHOWN = 5;
const STRENGTHS = { strong: t("strong"), plausible: t("plausible"), none: t("weak") };

export function open(_, attempt) {
  let project = "";
  let hasModel = true;
  const opener = h("div");
  const verdicts = h(".verdicts", { "aria-live": "polite" });
  const place = h(".place");
  const modelHint = h("span", { hidden: true }, " ", t("Your model may be asked to re-rank them."));

  const loadOpener = inOrder(
    () => get("opener", { project }),
    (answer) => fill(opener, openerParts(answer)),
  );
  const tryMessage = inOrder(
    () => message.value.trim() && send("POST", "why", { message: message.value, project }),
    (answer) => fill(verdicts, answer && explanation(answer)),
  );
  // A model's calls cost money, so with one set, only the button asks.
  const tryIfFree = () => hasModel || tryMessage();
  const refresh = () => Promise.all([loadOpener(), tryIfFree()]);

  const message = h("input", {
    placeholder: t("Type what you might say to your agent"),
    "aria-label": t("Message"),
    "data-shortcut": "/",
    oninput: afterTyping(() => attempt(tryIfFree)),
  });
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(tryMessage);
  };
  const onchange = (event) => {
    project = event.target.value;
    fill(verdicts);
    attempt(refresh);
  };

  return {
    element: h(
      "div",
      heading(
        t("What the agent sees"),
        t("The exact text that it is given, with secrets masked. Looking here does not count as use."),
        place,
      ),
      h(
        ".columns",
        h("section.sheet.card", h("h2", t("When a session starts")), opener),
        h(
          "section.sheet.card",
          h("h2", t("When you send a message")),
          h("form.try", { onsubmit }, message, primaryButton(t("Try it"), null, { type: "submit" })),
          h("p.hint", t("See which memories it would bring up, and why."), modelHint),
          verdicts,
        ),
      ),
    ),
    refresh,
    showStats(stats) {
      hasModel = stats.has_model;
      modelHint.hidden = !hasModel;
      const projects = stats.projects.map((file) => [file, fileName(file)]);
      const choice = select([["", t("No project")], ...projects], project, { onchange, "data-focus": "project" });
      fill(place, projects.length > 0 && field(t("Working in"), choice));
    },
  };
}

function openerParts({ text, used, budget, included, left_out: leftOut, left_out_count: leftOutCount }) {
  if (!text && !leftOutCount)
    return empty(
      "agent",
      t("Nothing to open with"),
      t("The profile, pinned memories and the most important notes will show here."),
    );
  const usage = t("{used} of {limit} characters", { used, limit: budget });
  return [
    h("p.gauge", h("span", counted(included, "{n} memory", "{n} memories")), h("span", usage)),
    meter(usage, used, budget),
    block(text, t("Opener")),
    h("h3", leftOutCount ? counted(leftOutCount, "{n} left out", "{n} left out") : t("Nothing was left out")),
    leftOutCount > 0 && [
      h("p.hint", t("They can still be recalled. Pin one, or raise its importance, to bring it in.")),
      h(
        "ul.brief",
        leftOut.map((entry) =>
          h("li", entryLink(entry), h("span.count", { title: t("Importance") }, String(entry.importance))),
        ),
      ),
    ],
  ];
}

function block(text, label) {
  return h("pre.block", { tabindex: 0, role: "region", "aria-label": label }, text);
}

function explanation({ candidates, rerank, notes, text }) {
  const recalled = candidates.filter((verdict) => verdict.recalled);
  const passedOver = candidates.filter((verdict) => !verdict.recalled).slice(0, PASSED_OVER_SHOWN);
  return [
    notes.map((note) => notice(note)),
    h(
      "h3",
      recalled.length
        ? counted(recalled.length, "{n} memory would be recalled", "{n} memories would be recalled")
        : t("Nothing would be recalled"),
    ),
    h("ul", recalled.map(verdictItem)),
    text && h("details", h("summary", t("The text that is injected")), block(text, t("The text that is injected"))),
    passedOver.length > 0 && [h("h3", t("Considered, but passed over")), h("ul", passedOver.map(verdictItem))],
    h("p.hint", t("Re-rank: {outcome}", { outcome: t(rerank) })),
  ];
}

function verdictItem({ hit, recalled, reason }) {
  const signals = Object.entries(hit.signals)
    .filter(([, value]) => value > 0)
    .sort(([, a], [, b]) => b - a)
    .slice(0, SIGNALS_SHOWN);
  return h(
    recalled ? "li.verdict.recalled" : "li.verdict",
    icon(recalled ? "check" : "close"),
    h(
      "div",
      entryLink(hit),
      h(
        "p.facts",
        h("span.reason", t(reason)),
        recalled && h("span", STRENGTHS[hit.strength]),
        signals.map(([name, value]) => h("span.signal", `${t(name)} ${value.toFixed(1)}`)),
      ),
    ),
  );
}
