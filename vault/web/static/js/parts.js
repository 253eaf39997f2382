// Small pieces that several views are made of.

import { h } from "./dom.js";
import { fileKind, fileName, KINDS, linkedPath } from "./format.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { link } from "./router.js";

const TYPING_PAUSE_MILLISECONDS = 90;

export function button(label, onclick, attributes = {}) {
  return h("button.button", { type: "button", onclick, ...attributes }, label);
}

export function primaryButton(label, onclick, attributes = {}) {
  return h("button.button.primary", { type: "button", onclick, ...attributes }, label);
}

export function iconButton(name, label, onclick, attributes = {}) {
  const named = { type: "button", "aria-label": label, title: label, onclick };
  return h("button.icon-button", { ...named, ...attributes }, icon(name));
}

/** For a button whose row then goes: the second half of a double click would land on the next row's. */
export function firstClickOnly(run) {
  return (event) => event.detail < 2 && run();
}

export function heading(title, lead, ...actions) {
  return h("header.page-head", h("div", h("h1", { tabindex: -1 }, title), h("p", lead)), actions);
}

export function empty(picture, title, advice, ...actions) {
  return h(".empty", icon(picture), h("h2", title), h("p", withCode(advice)), actions);
}

export function notice(...content) {
  const parts = content.map((part) => (typeof part === "string" ? withCode(part) : part));
  return h(".notice", icon("warning"), h("div", parts));
}

export function field(label, control) {
  return h("label.field", h("span", label), control);
}

/** `options` are pairs of value and label. */
export function select(options, chosen, attributes = {}) {
  const choices = options.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", attributes, choices);
}

export function afterTyping(run) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(run, TYPING_PAUSE_MILLISECONDS);
  };
}

export function searchBox(label, value, onSearch) {
  const input = h("input", {
    type: "search",
    value,
    placeholder: label,
    maxlength: 1000,
    "aria-label": label,
    "aria-keyshortcuts": "/",
    "data-shortcut": "/",
    oninput: afterTyping(() => input.isConnected && onSearch(input.value)),
  });
  return h("search.search", icon("search"), input, h("kbd", { "aria-hidden": true }, "/"), working());
}

/** Shows while an element around it is busy. */
export function working() {
  return h("span.working", t("Searching…"));
}

export function textButton(label, onclick, attributes = {}) {
  return h("button.text-button", { type: "button", onclick, ...attributes }, label);
}

export function card(title, ...content) {
  return h("section.sheet.card", h("h2", title), content);
}

/** Runs `work` with `element` marked as busy, which shows only if that takes a moment. */
export async function whileBusy(element, work) {
  const count = (step) => {
    element.dataset.working = Number(element.dataset.working ?? 0) + step;
    element.ariaBusy = element.dataset.working !== "0";
  };
  count(1);
  try {
    return await work();
  } finally {
    count(-1);
  }
}

export function meter(label, used, limit) {
  const range = { "aria-valuenow": Math.min(used, limit), "aria-valuemin": 0, "aria-valuemax": limit };
  const look = { "--share": Math.min(used / (limit || 1), 1), "data-over": used > limit };
  return h(".meter", { role: "meter", "aria-label": label, ...range, ...look });
}

export function fileLabel(file) {
  return h("span.file", { "data-kind": fileKind(file), title: file.replace(/^linked:/, "") }, fileName(file));
}

export function kindLabel(kind) {
  return h("span.badge.kind", { "data-kind": kind }, KINDS[kind]);
}

export function sessionLink(id, label = t("See the session")) {
  return id && h("a", { href: link("sessions", { id }) }, label);
}

export function entryLink(entry, longest = 300) {
  const href = link("memories", { id: entry.id, link: linkedPath(entry) });
  return h("a.entry-link", { href, dir: "auto" }, entry.text.slice(0, longest));
}

export function ownerLabel(owner) {
  return owner === "auto"
    ? h("span.owner.auto", icon("spark"), t("Agent"))
    : h("span.owner", icon("person"), t("You"));
}

/** A sentence in which what stands between backticks, such as a command, is set as code. */
export function withCode(sentence) {
  return h(
    "span",
    sentence.split(/`([^`]+)`/).map((piece, place) => (place % 2 ? h("code", piece) : piece)),
  );
}

/** The words that a memory was learned from, and whose they were. */
export function quotation({ quote, said_by: saidBy, file }) {
  const [, person] = /^(?:archive\/)?people\/(.+)/.exec(file) ?? [];
  const label = {
    user: person ? t("From the words of {person}", { person }) : t("From your words"),
    assistant: t("From the agent's answer"),
    attached: t("From a pasted or attached text"),
    tool: t("From a tool's output"),
  }[saidBy];
  return h("p.quote", h("span", label ?? t("Learned from")), h("q", { dir: "auto" }, quote));
}
