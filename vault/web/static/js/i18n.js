// The page's language. English phrases are their own keys, and `zh/` has the Chinese for each.

const LANGUAGE = "memvault.language";

const isChinese = (localStorage.getItem(LANGUAGE) || frameElement?.lang || navigator.language).startsWith("zh");
export const locale = isChinese ? "zh-CN" : navigator.language.startsWith("en") ? navigator.language : "en";
export const otherLanguage = isChinese ? { code: "en", name: "English" } : { code: "zh-CN", name: "中文" };
const [{ chinese = {} } = {}, { translate } = {}] = await Promise.all(
  isChinese ? [import("./zh/page.js"), import("./zh/translate.js")] : [],
);
const numbers = new Intl.NumberFormat(locale);

/** It takes effect when the page is loaded again. */
export function chooseOtherLanguage() {
  localStorage.setItem(LANGUAGE, otherLanguage.code);
}

export function number(value) {
  return numbers.format(value);
}

/** A phrase, with each `{name}` filled in from `values`. */
export function t(phrase, values = {}) {
  const wording = Object.hasOwn(chinese, phrase) ? chinese[phrase] : phrase;
  return wording.replace(/\{(\w+)\}/g, (slot, name) =>
    typeof values[name] === "number" ? number(values[name]) : (values[name] ?? slot),
  );
}

/** A phrase about `n` things. Chinese has one form, which is kept under the plural. */
export function counted(n, one, many) {
  return t(n === 1 && !isChinese ? one : many, { n });
}

/** A sentence of the library's, such as an error or a review's reason. */
export function said(sentence) {
  return translate?.(sentence) ?? sentence;
}

/** An error of the library's. One that has no translation is still announced in the page's language. */
export function failure(cause) {
  return translate ? (translate(cause) ?? t("That did not work: {cause}", { cause })) : cause;
}
