// The offline copy's search: an entry shows if it holds every word that is typed.

const folded = (text) => text.normalize("NFKC").toLowerCase();
const input = document.querySelector("input");
const articles = [...document.querySelectorAll("article")];
let texts;

if (navigator.language.startsWith("zh")) {
  document.documentElement.lang = "zh";
  input.placeholder = input.ariaLabel = "搜索";
}
document.querySelector("search").hidden = false;

function search() {
  texts ??= articles.map((article) =>
    folded([...article.querySelectorAll("[data-searched]")].map((part) => part.textContent).join(" ")),
  );
  const words = folded(input.value).split(/\s+/);
  articles.forEach((article, place) => (article.hidden = !words.every((word) => texts[place].includes(word))));
  for (const section of document.querySelectorAll("section"))
    section.hidden = !section.querySelector("article:not([hidden])");
  const shown = articles.filter((article) => !article.hidden).length;
  document.querySelector("output").value = input.value ? `${shown} / ${articles.length}` : "";
}

input.addEventListener("input", search);
document.addEventListener("click", (event) => {
  if (!event.target.closest('a[href^="#"]')) return;
  input.value = "";
  search();
});
