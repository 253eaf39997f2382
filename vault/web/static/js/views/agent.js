// What the agent sees: the opener, and what a message would recall.

import { entryPath } from "../actions.js";
import { get, inOrder, send } from "../api.js";
import { fill, h } from "../dom.js";
import { projectName } from "../format.js";
import { t } from "../i18n.js";
import { afterTyping, card, field, heading, primaryButton, select, whileBusy, working } from "../parts.js";
import { keepInAddress } from "../router.js";
import { openerParts } from "./agent/opener.js";
import { entryPicker } from "./agent/picker.js";
import { explanation } from "./agent/verdicts.js";

// It outlives the view, so that coming back to a question costs no second call to a model.
let last = {};

const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

export function open({ message = "", project = "", entry = "" }, attempt) {
  const question = { message, project, entry };
  let [hasModel, version, projects] = [true, "", []];
  const opener = h("div");
  const verdicts = h(".verdicts", { "aria-live": "polite" });
  const place = h(".place");
  const modelHint = h("span", { hidden: true }, " ", t("Your model may be asked to re-rank them."));

  const loadOpener = inOrder(
    () => get("opener", { project: question.project }),
    (answer) => {
      version = answer.version;
      fill(opener, openerParts(answer));
    },
  );
  const tryMessage = inOrder(async () => {
    const asked = { ...question };
    return { asked, answer: asked.message.trim() && (await whileBusy(form, () => send("POST", "why", asked))) };
  }, show);
  // A model's calls cost money, so with one set, typing alone asks nothing.
  const tryIfFree = () => hasModel || tryMessage();

  function show({ asked, answer }) {
    if (!isSame(asked, question)) return;
    last = { asked, answer };
    fill(verdicts, answer && explanation(answer, asked));
  }

  /** An answer that is on show is asked for again once memory has changed. */
  async function refresh() {
    await Promise.all([loadOpener(), tryIfFree()]);
    if (!hasModel || !last.answer || last.answer.version === version) return;
    last.answer.version = version; // or each refresh until the model answers would ask it again
    await whileBusy(verdicts, tryMessage);
  }

  /** A project's note is asked about in its project, unless another was chosen. */
  function askAbout(picked) {
    revise({ entry: picked?.id ?? "", project: question.project || picked?.project || "" });
    drawPlace();
  }

  /** A linked note's project may have no file, and so not be among the vault's. */
  function drawPlace() {
    const all = [...new Set(["", ...projects, question.project])];
    if (
      isSame(
        all,
        [...(place.querySelector("select")?.options ?? [])].map(({ value }) => value),
      )
    ) {
      place.querySelector("select").value = question.project;
      return;
    }
    const options = all.map((name) => [name, projectName(name) || t("No project")]);
    const choice = select(options, question.project, { onchange, "data-focus": "project" });
    fill(place, all.length > 1 && field(t("Working in"), choice));
  }

  function revise(changes) {
    Object.assign(question, changes);
    keepInAddress("agent", question);
    last = {};
    if (hasModel) fill(verdicts, question.message.trim() && h("p.hint", t("Press “Try it” for the answer.")));
  }

  const tryAfterTyping = afterTyping(() => attempt(tryIfFree));
  const input = h("input", {
    value: message,
    placeholder: t("Type what you might say to your agent"),
    "aria-label": t("Message"),
    "data-shortcut": "/",
    oninput() {
      revise({ message: input.value });
      tryAfterTyping();
    },
  });
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(tryMessage);
  };
  const form = h("form.try", { onsubmit }, input, primaryButton(t("Try it"), null, { type: "submit" }), working());
  const picker = entryPicker(attempt, (picked) => {
    askAbout(picked);
    if (!question.message.trim()) input.focus();
    attempt(() => Promise.all([loadOpener(), tryMessage()]));
  });
  const onchange = (event) => {
    revise({ project: event.target.value });
    attempt(refresh);
  };

  if (isSame(last.asked, question)) show(last);
  if (entry) get(entryPath({ id: entry })).then(picker.show, () => revise({ entry: "" }));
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
        card(
          t("When you send a message"),
          form,
          h("p.hint", t("See which memories it would bring up, and why."), modelHint),
          picker.element,
          verdicts,
        ),
        card(t("When a session starts"), opener),
      ),
    ),
    refresh,
    showStats(stats) {
      const wasHeldBack = hasModel;
      hasModel = stats.has_model;
      if (wasHeldBack) attempt(tryIfFree);
      modelHint.hidden = !hasModel;
      projects = stats.projects;
      drawPlace();
    },
  };
}
