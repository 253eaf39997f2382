// Choosing the file that a memory goes to, which may be a project that has none yet.

import { get, inOrder } from "../../api.js";
import { fill, h } from "../../dom.js";
import { fileName } from "../../format.js";
import { t } from "../../i18n.js";
import { afterTyping, field } from "../../parts.js";

const NEW_PROJECT = "+";
let lists = 0;

/** The arguments of a write, from the values of the fields `file` and `workspace`. */
export function placeOf({ file, workspace }) {
  return file === NEW_PROJECT ? { workspace: workspace.trim() } : { file };
}

/** The choice of file, which is open if `file` is empty, a project's folder if it is new, and a line that says what the choice means. */
export function placeFields({ file, workspace }) {
  let projects = [];
  const choice = h("select", { name: "file", required: true, onchange: explain });
  const folders = h("datalist", { id: `folders-${++lists}` });
  const folder = h("input", {
    name: "workspace",
    value: workspace,
    list: folders.id,
    pattern: ".*\\S.*",
    placeholder: "~/code/shop",
    autocomplete: "off",
    oninput: afterTyping(explain),
  });
  const folderField = field(t("The project's folder"), [folder, folders]);
  const meaning = h("p.hint.meaning", { role: "status" });
  const describe = inOrder(meaningOfChoice, (text) => fill(meaning, text));

  function list(chosen) {
    const names = new Set([
      ...(file ? [] : [""]),
      "USER",
      "MEMORY",
      ...projects.map((project) => project.file),
      file,
      "ARCHIVE",
      NEW_PROJECT,
    ]);
    const label = (name) => ({ "": t("Choose a file…"), [NEW_PROJECT]: t("New project…") })[name] ?? fileName(name);
    fill(
      choice,
      [...names].map((value) => h("option", { value }, label(value))),
    );
    choice.value = chosen;
    explain();
  }

  function explain() {
    folder.required = choice.value === NEW_PROJECT;
    folder.disabled = folderField.hidden = !folder.required;
    describe();
  }

  async function meaningOfChoice() {
    if (choice.value !== NEW_PROJECT) {
      const project = projects.find(({ file }) => file === choice.value);
      return project && whereRecalled(project);
    }
    if (!folder.value.trim()) return t("Give the folder that you work in. Its notes are recalled only there.");
    try {
      const project = await get("projects/for", { workspace: folder.value.trim() });
      const lead = project.is_new ? t("New project {name}.", project) : t("This is the project {name}.", project);
      return `${lead} ${whereRecalled(project)}`;
    } catch (error) {
      return error.message;
    }
  }

  list(file);
  get("projects").then(
    (answer) => {
      projects = answer.projects;
      fill(
        folders,
        answer.folders.map((value) => h("option", { value })),
      );
      list(choice.value);
    },
    (error) => fill(meaning, error.message),
  );
  return [field(t("File"), choice), folderField, meaning];
}

function whereRecalled({ repository, workspace, name }) {
  if (repository) return t("Recalled in any checkout of {repository}.", { repository });
  return workspace
    ? t("Recalled in {workspace}.", { workspace })
    : t("Recalled in folders called {name}.", { name });
}
