// What only some kinds of memory have: a rule's guards and standing, a habit's occasions, and paths.

import { act, entryPath } from "../../actions.js";
import { inOrder, send } from "../../api.js";
import { fill, h } from "../../dom.js";
import { timeElement } from "../../format.js";
import { counted, t } from "../../i18n.js";
import { icon } from "../../icons.js";
import { afterTyping, field, firstClickOnly, iconButton, kindLabel, sessionLink, withCode } from "../../parts.js";

export const MEANINGS = {
  rule: t("A rule is given as an instruction, also to subagents."),
  habit: t("A habit is given as a default, which your present request overrides."),
  note: t("A note is given when it bears on a message, a file or an error."),
  "hand-off": t("A hand-off says where a project's work stands. It is given as history, never as a task."),
};

// The command in each entry's box, which outlives the row: any use of the entry builds that anew.
const typed = new Map();

/** The kind of an entry, and what qualifies it. */
export function kindFacts({ kind, authority, done, occasions }) {
  return [
    kindLabel(kind),
    kind === "rule" && authority === "note" && h("span.badge.caution", t("Given only as a note")),
    kind === "rule" && authority === "default" && h("span.badge.caution", t("Given only as a default")),
    kind === "habit" &&
      occasions.length > 0 &&
      h("span", counted(occasions.length, "asked once", "asked {n} times")),
    kind === "hand-off" && h(done ? "span.badge" : "span.badge.caution", done ? t("Finished") : t("Unfinished")),
  ];
}

/** The commands and the files that bring an entry up. */
export function triggers(entry) {
  const guard = (words) => {
    const remove = firstClickOnly(() => {
      chip.closest("li").querySelector('[data-focus^="edit "]').focus({ preventScroll: true });
      removeGuard(entry, words);
    });
    const label = t("Remove the guard {guard}", { guard: words });
    const chip = guardLabel(words, entry.writable && iconButton("close", label, remove));
    return chip;
  };
  const all = [
    ...entry.guards.map(guard),
    entry.guards.length > 0 && !entry.holds && h("span.badge.caution", t("Holds nothing now")),
    ...entry.paths.map((path) => h("span.trigger", { title: t("Path") }, icon("memories"), h("code", path))),
  ];
  return all.some(Boolean) && h("p.triggers", all);
}

export function guardLabel(guard, control) {
  return h("span.trigger", { title: t("Guard") }, icon("guard"), h("code", guard), control);
}

/** Having seen no other guard, it removes no other. */
export function removeGuard(entry, guard) {
  return act("PATCH", entryPath(entry), { guards: [], seen: { guards: [guard] } }, t("The guard is removed"));
}

export function occasionList({ occasions }) {
  const item = ({ quote, time, session }) =>
    h(
      "li",
      quote && h("q", { dir: "auto" }, quote),
      h("p.facts", time > 0 && timeElement(time), sessionLink(session)),
    );
  return occasions.length > 0 && h("ul.occasions", occasions.map(item));
}

/** A box that says whether a command matches one of `guards()`. `retry` is for when those have changed. */
export function commandTrial(guards, id = "") {
  const outcome = h("p.hint", { role: "status" });
  const tryIt = inOrder(
    async () =>
      input.value.trim() &&
      send("POST", "guards/try", { command: input.value, guards: guards() }).then(
        verdict,
        (error) => error.message,
      ),
    (sentence) => fill(outcome, sentence && withCode(sentence)),
  );
  const retry = afterTyping(tryIt);
  const input = h("input.code", {
    placeholder: t("Nothing is run"),
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    value: typed.get(id),
    "data-focus": id && `trial ${id}`,
    oninput() {
      if (id) typed.set(id, input.value);
      retry();
    },
    // In an editor, a bare Enter would save.
    onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
  });
  input.selectionStart = input.value.length;
  tryIt();
  return { element: h(".trial", field(t("Try a command"), input), outcome), retry };
}

function verdict([guard]) {
  return guard ? t("Caught by `{guard}`.", { guard }) : t("It passes: no guard matches.");
}
