// The library's times, files and sources in a person's words.

import { h } from "./dom.js";
import { locale, t } from "./i18n.js";

const DAYS_TOLD_AS_AGO = 7;
const LATEST_SECONDS = 2 ** 34;
const dates = new Intl.DateTimeFormat(locale, { dateStyle: "medium" });
const clocks = new Intl.DateTimeFormat(locale, { timeStyle: "short" });
const relative = new Intl.RelativeTimeFormat(locale, { numeric: "auto" });

const FILES = { USER: t("Profile"), MEMORY: t("General"), ARCHIVE: t("Archive"), skills: t("Skills") };
export const KINDS = { rule: t("Rule"), habit: t("Habit"), note: t("Note"), "hand-off": t("Hand-off") };
const SOURCES = {
  editor: t("Text editor"),
  purge: t("Text editor"),
  panel: t("This panel"),
  cli: t("Command line"),
  library: t("Python library"),
  adopt: t("Found in the folder"),
  import: t("Import"),
  learn: t("Learned from a conversation"),
  consolidate: t("Consolidation"),
  cues: t("Cues from the model"),
  tool: t("The agent's tool"),
  sync: t("Sync"),
  linked: t("Linked file"),
  "conflict copy": t("Conflict copy"),
  hermes: "Hermes",
  dsh: "DSH",
  mcp: "MCP",
};

const moment = (seconds) => new Date(Math.min(Math.max(seconds, 0), LATEST_SECONDS) * 1000);

export const date = (seconds) => dates.format(moment(seconds));
export const clock = (seconds) => clocks.format(moment(seconds));
export const dateAndTime = (seconds) => (seconds ? `${date(seconds)} ${clock(seconds)}` : t("never"));

/** Such as "yesterday" or, past a week, the date. */
export function day(seconds) {
  const midnight = (time) => time.setHours(0, 0, 0, 0);
  const days = Math.round((midnight(moment(seconds)) - midnight(new Date())) / 86_400_000);
  return days <= 0 && days > -DAYS_TOLD_AS_AGO ? relative.format(days, "day") : date(seconds);
}

export function timeElement(seconds, text = day(seconds)) {
  return h("time", { datetime: moment(seconds).toISOString(), title: dateAndTime(seconds) }, text);
}

/** An ISO day, such as an end date, which is the same in every time zone. */
export function calendarDay(iso) {
  return dates.format(new Date(`${iso}T12:00`));
}

export function fileName(file) {
  if (file.startsWith("linked:")) return file.split(/[:/\\]/).at(-1);
  if (file.startsWith("archive/")) return t("{file} (archived)", { file: fileName(file.slice("archive/".length)) });
  if (file.includes("/")) return file.slice(file.indexOf("/") + 1);
  const [name, overflow] = file.split(".");
  return overflow ? t("{file} (overflow)", { file: FILES[name] }) : FILES[name];
}

/** Of a project file, or of the folder that a link is for. */
export function projectName(project) {
  return project.split(/[/\\]/).at(-1);
}

/** The path of the linked file that an entry is in, if it is in one. */
export function linkedPath({ file = "" }) {
  return file.startsWith("linked:") ? file.slice("linked:".length) : "";
}

export function fileKind(file) {
  return file.split(/[.:/]/)[0].toLowerCase();
}

export function sourceName(source) {
  return Object.hasOwn(SOURCES, source) ? SOURCES[source] : source;
}
