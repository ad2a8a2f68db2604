"use strict";
// Listens to the terminal, and keeps the page of what it shows in a frame. A new page loads out of
// sight, takes over the viewer's choices, and only then takes the old one's place.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
// So that a run of keys asks for one page, and not for many.
const PAUSE_MS = 120;

let source = null;
// The latest from the terminal, as pages.py writes it, and when it came.
let news = null;
let isClosed = false;
let isLoading = false;
// The answer to the terminal's change of that number: a frame with its page, or a problem.
let shown = { changes: null };
// They outlast the pages, and the times when there is none.
let choices = { language: data.language };
// While the viewer sets the time: how many moves the terminal had made when they took it.
let takenAt = null;

const player = () => shown.frame?.contentWindow.live;
const word = (english) => (choices.language === "zh" && data.chinese[english]) || english;

function statusWords() {
  if (!news?.hasSubject) return "";
  if (news.isOutdated || shown.changes !== news.changes) return word("Catching up with the terminal…");
  if (!player()) return "";
  return takenAt === null ? word("Following the terminal") : word("You have set the time here.");
}

function wordsInPlaceOfPage() {
  if (isClosed) return word("The terminal UI has closed. Start it again and press 9 for a new view.");
  if (news && !news.hasSubject) return word("Nothing is playing in the terminal. If it is restricted, press Y there and say why you watch it.");
  return shown.problem?.[choices.language] ?? "";
}

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function showStatus() {
  document.documentElement.lang = choices.language === "zh" ? "zh-Hans" : "en";
  for (const element of document.querySelectorAll("[data-word]")) write(element, word(element.dataset.word ||= element.textContent));
  const status = statusWords();
  write(byId("status"), status);
  write(byId("instead"), wordsInPlaceOfPage());
  byId("follow").hidden = takenAt === null || !player();
  document.querySelector("header").classList.toggle("apart", status !== word("Following the terminal"));
}

function keepChoices() {
  choices = { ...choices, ...player()?.choices() };
}

function replaceShown(next) {
  shown.frame?.remove();
  shown = next;
}

function follow() {
  if (news.moves !== takenAt) takenAt = null;
  player()?.follow(takenAt === null ? news : null);
  showStatus();
}

function onChoice(hasSetTime) {
  if (hasSetTime) takenAt = news.moves;
  keepChoices();
  follow();
}

async function loadedFrame() {
  const frame = Object.assign(document.createElement("iframe"), { className: "loading", title: word("The dance"), src: `page?lang=${choices.language}` });
  await new Promise((resolve) => {
    frame.onload = resolve;
    document.querySelector("main").append(frame);
  });
  return frame;
}

// In place of a page the server may send why there is none. A lost connection leaves nothing to read.
function problemIn(frame) {
  try {
    return JSON.parse(frame.contentDocument.body.textContent);
  } catch {
    return { [choices.language]: word("The dance could not be loaded. Reload this page to try again.") };
  }
}

async function loadLatest() {
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  if (!news?.hasSubject) return;
  const { changes } = news;
  const frame = await loadedFrame();
  const next = frame.contentDocument && frame.contentWindow.live;
  await next?.started;
  while (player()?.isHeld()) await new Promise(requestAnimationFrame);
  if (!news?.hasSubject) return frame.remove();
  keepChoices();
  if (!next) {
    replaceShown({ changes, problem: problemIn(frame) });
    return frame.remove();
  }
  const hadFocus = !shown.frame || document.activeElement === shown.frame;
  takenAt = null;
  next.takeOver(choices, news, onChoice);
  frame.className = "";
  replaceShown({ changes, frame });
  if (hadFocus) next.focus(choices);
}

// One page is asked for at a time, and none while nobody can see it.
async function catchUp() {
  if (isLoading) return;
  isLoading = true;
  try {
    while (!document.hidden && news?.hasSubject && shown.changes !== news.changes) {
      await loadLatest();
      showStatus();
    }
  } finally {
    isLoading = false;
  }
}

function showNothing() {
  keepChoices();
  replaceShown({ changes: null });
}

function listen() {
  source = new EventSource("news");
  source.onmessage = (event) => {
    news = { ...JSON.parse(event.data), cameAt: performance.now() };
    if (!news.hasSubject) showNothing();
    follow();
    catchUp();
  };
  // It does not try again, as the next terminal UI will have another address.
  source.onerror = () => {
    isClosed = true;
    stopListening();
  };
}

function stopListening() {
  source?.close();
  source = null;
  news = null;
  showNothing();
  showStatus();
}

// A browser allows six connections to one server. So a new tab has those out of sight give up theirs.
const tabs = new BroadcastChannel("tabs");
tabs.onmessage = () => document.hidden && stopListening();
tabs.postMessage("opened");
document.onvisibilitychange = () => (source || isClosed ? catchUp() : listen());
byId("follow").onclick = () => {
  takenAt = null;
  follow();
};
listen();
showStatus();
