// Builds elements. Text only ever goes in through textContent, so nothing that a model wrote is markup.
"use strict";

function el(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(key, value);
    else if (value !== null && value !== false) element.setAttribute(key, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) element.appendChild(child);
    else if (child || child === 0) element.appendChild(document.createTextNode("")).textContent = child;
  }
  return element;
}

const tag = (text, kind) => el(kind ? `span.tag.${kind}` : "span.tag", null, text);
const heading = (text) => el("h1", { tabindex: -1 }, text);
// A tie goes to the even digit, as it does on the other pages.
const figure = (value) => (value === null ? "–" : (value % 1 === 0.25 ? value - 0.01 : value).toFixed(1));
const score = (value) => String(Math.round(value * 10) / 10);
const spaced = (name) => name.replaceAll("_", " ");
const capitalised = (words) => words[0].toUpperCase() + words.slice(1);
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const titleOf = (result) => `${result.name} · ${result.task} · ${result.setting.toUpperCase()}`;

// A view's address. Every link that the browser makes is a fragment of this page.
function link(parameters) {
  const set = Object.entries(parameters).filter(([, value]) => value);
  return `#${set.length ? new URLSearchParams(set) : "all"}`; // a bare # would scroll the page that is being left
}

function outcomeOf(run) {
  if (run.score === null) return run.status;
  return run.score >= 100 ? "won" : run.score > 0 ? "partial" : "lost";
}

function outcomeText(run) {
  return outcomeOf(run) === "partial" ? `scored ${score(run.score)}` : spaced(outcomeOf(run));
}

function crumbs(...steps) {
  const links = [["Overview", "index.html"], ["All transcripts", link({})], ...steps];
  return el("nav.crumbs", { "aria-label": "Where this is" }, links.map(([text, href]) => el("a", { href }, text)));
}
