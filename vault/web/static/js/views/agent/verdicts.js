// Why each memory would or would not be recalled, in plain words, with what would change that.

import { act, entryPath } from "../../actions.js";
import { h } from "../../dom.js";
import { calendarDay, fileName, projectName } from "../../format.js";
import { counted, said, t } from "../../i18n.js";
import { icon } from "../../icons.js";
import { button, entryLink, notice } from "../../parts.js";
import { link } from "../../router.js";
import { block } from "./opener.js";

const PASSED_OVER_SHOWN = 3;
const LEAST_SIGNAL = 0.3;
const LONGEST_CUE = 300;
// By the library's code for a verdict.
const REASONS = {
  likely: () => t("Likely to be needed"),
  picked: () => t("Your model picked it"),
  unlikely: () => t("The match is too weak"),
  no_match: () => t("Nothing in it matches the message"),
  passed_over: () => t("Your model passed it over"),
  no_room: () => t("Better matches took the room"),
  ended: (day) => t("It ended on {day}, so it needs a closer match", { day: calendarDay(day) }),
  faded: () => t("It has faded, so it needs a closer match"),
  archived: () => t("It is archived"),
  project: (name) => t("Only in {name}", { name }),
  person: (name) => t("Only for {name}", { name }),
  chat: () => t("It was not said in this group chat"),
  session: () => t("It belongs to another session"),
  link: (name) => t("{name} is linked for another project", { name }),
};
const SIGNALS = {
  words: t("shared words"),
  meaning: t("similar meaning"),
  cues: t("its cues"),
  date: t("the date"),
  context: t("the memories around it"),
};

export function explanation({ candidates, asked_about: asked, rerank, notes, text }, question) {
  const item = (verdict) => verdictItem(verdict, question);
  const recalled = candidates.filter((verdict) => verdict.recalled);
  // Search by meaning has an answer to anything, so only what came close is worth naming.
  const near = candidates.filter(({ recalled, hit }) => !recalled && hit.strength !== "none");
  const passedOver = question.entry ? [] : [asked ?? [], near].flat().slice(0, PASSED_OVER_SHOWN);
  const title = recalled.length
    ? counted(recalled.length, "{n} memory would be recalled", "{n} memories would be recalled")
    : t("Nothing would be recalled");
  return [
    notes.map((note) => notice(said(note))),
    question.entry && asked && answer(asked, question),
    h("h3", title),
    h("ul", recalled.map(item)),
    text && h("details", h("summary", t("The text that is injected")), block(text, t("The text that is injected"))),
    passedOver.length > 0 && [h("h3", t("Considered, but passed over")), h("ul", passedOver.map(item))],
    h("p.hint", t("Re-rank: {outcome}", { outcome: said(rerank) })),
  ];
}

function answer(verdict, question) {
  return h(
    verdict.recalled ? ".answer.recalled" : ".answer",
    h("strong", verdict.recalled ? t("It would be recalled") : t("It would not be recalled")),
    grounds(verdict),
    verdict.in_opener && h("p.hint", t("Sessions here start with it, so the agent has it anyway.")),
    fixButton(verdict, question),
  );
}

function verdictItem(verdict, question) {
  return h(
    verdict.recalled ? "li.verdict.recalled" : "li.verdict",
    icon(verdict.recalled ? "check" : "close"),
    h("div", entryLink(verdict.hit), grounds(verdict), fixButton(verdict, question)),
  );
}

function grounds({ recalled, code, detail, reason, hit }) {
  const helping = Object.keys(SIGNALS)
    .filter((name) => recalled && hit.signals[name] >= LEAST_SIGNAL)
    .sort((one, other) => hit.signals[other] - hit.signals[one]);
  return h(
    "p.facts",
    h("span.reason", REASONS[code]?.(detail) ?? reason),
    helping.map((name) => h("span.signal", SIGNALS[name])),
  );
}

function fixButton({ code, fix, hit }, question) {
  // Having seen no cues, it removes none, whatever the memory has by now.
  const added = { cues: [[...question.message].slice(0, LONGEST_CUE).join("")], seen: { cues: [] } };
  const cue = [t("Add this message as a cue"), added];
  const remedy = {
    add_cue: cue,
    write_cues: cue,
    restore: [t("Restore to {file}", { file: fileName(hit.home) }), { file: hit.home }],
    move: [t("Move to General, for every project"), { file: "MEMORY" }],
    extend: [t("Remove its end date"), { until: "" }],
  }[fix];
  const apply = () => act("PATCH", entryPath(hit), remedy[1], t("Saved"));
  const href =
    ["project", "link"].includes(code) && hit.project && link("agent", { ...question, project: hit.project });
  return (
    (remedy || href) &&
    h(
      ".buttons",
      href && h("a.button.small", { href }, t("Ask in {name}", { name: projectName(hit.project) })),
      remedy && button(remedy[0], apply, { class: "button small" }),
    )
  );
}
