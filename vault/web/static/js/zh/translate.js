// The library's sentences in Chinese: each is matched with the template that made it, which gives its values back.

import { library } from "./library.js";

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

// The longest first, since a short template may fit another's sentence too.
const templates = Object.entries(library)
  .sort(([one], [other]) => other.length - one.length)
  .map(([english, chinese]) => [new RegExp(`^${english.split("{}").map(escaped).join("(.*?)")}$`, "s"), chinese]);

/** Undefined for a sentence that no template fits. */
export function translate(sentence) {
  for (const [pattern, chinese] of templates) {
    const values = pattern.exec(sentence)?.slice(1);
    if (!values) continue;
    return chinese.replace(/\{(\d)(:said)?\}/g, (_, n, isSaid) => (isSaid && translate(values[n])) || values[n]);
  }
  return undefined;
}
