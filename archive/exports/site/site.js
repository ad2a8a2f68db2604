"use strict";
// The choice of language travels in each link, since pages on a disk share no storage.
const page = document.documentElement, asked = new URLSearchParams(location.search);
const MOST_FOUND = 50;

function withLanguage(address) {
  const [path, query] = address.split("?"), wanted = new URLSearchParams(query);
  wanted.set("lang", page.dataset.lang);
  return `${path}?${wanted}`;
}

function speak(language) {
  page.dataset.lang = language;
  page.lang = language === "zh" ? "zh-Hans" : "en";
  for (const [tag, key] of [["a", "href"], ["iframe", "src"]]) {
    for (const element of document.querySelectorAll(`${tag}[${key}*=".html"]`)) {
      element.setAttribute(key, withLanguage(element.getAttribute(key)));
    }
  }
}

// As the index is written: no case, accent, space or punctuation.
function folded(text) {
  return text.toLowerCase().replaceAll("đ", "d").normalize("NFKD").replace(/[^\p{L}\p{N}]/gu, "");
}

// A whole name comes first, then a part of a name, then any other word.
function matches(query) {
  const words = query.split(/\s+/).map(folded).filter(Boolean), whole = words.join("");
  const rank = ([, , , names, others]) => {
    if (names.split(" ").includes(whole)) return 0;
    if (words.every((word) => names.includes(word))) return 1;
    return words.every((word) => names.includes(word) || others.includes(word)) ? 2 : -1;
  };
  const ranked = [[], [], []];
  for (const row of words.length ? window.searchIndex.rows : []) ranked[rank(row)]?.push(row);
  return ranked.flat();
}

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function listed([path, names, parent]) {
  const own = page.dataset.lang === "zh" ? 1 : 0, kind = window.searchIndex.kinds[path.split("/")[0]];
  const besides = [names[1 - own] !== names[own] && names[1 - own], kind[own], parent[own]];
  const item = element("li");
  item.append(
    element("a", { href: withLanguage(page.dataset.root + path), textContent: names[own] }),
    element("span", { className: "aside", textContent: ` ${besides.filter(Boolean).join(" · ")}` }),
  );
  return item;
}

let indexLoaded;
async function search() {
  const part = (id) => document.getElementById(id), box = document.querySelector("input");
  if (box.value.trim()) {
    await (indexLoaded ??= new Promise((onload) => {
      document.head.append(element("script", { src: `${page.dataset.root}search-index.js`, onload }));
    }));
  }
  const searching = Boolean(box.value.trim()), found = searching ? matches(box.value) : [];
  part("found").querySelector("ul").replaceChildren(...found.slice(0, MOST_FOUND).map(listed));
  part("found").hidden = !searching;
  part("content").hidden = document.querySelector("footer").hidden = searching;
  part("none").hidden = found.length > 0;
  part("more").hidden = found.length <= MOST_FOUND;
}

speak((asked.get("lang") ?? navigator.language).startsWith("zh") ? "zh" : "en");
addEventListener("DOMContentLoaded", () => {
  const form = document.querySelector("form"), button = document.getElementById("language");
  form.hidden = button.hidden = false;
  form.oninput = search;
  form.onsubmit = (event) => event.preventDefault();
  button.onclick = () => {
    speak(page.dataset.lang === "zh" ? "en" : "zh");
    search();
  };
  speak(page.dataset.lang);
});
addEventListener("pageshow", search); // going back fills the box again
