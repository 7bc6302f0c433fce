// A box of what someone said: clipped if it is long, with the answer and the searched words marked.
"use strict";

const LONG = { characters: 900, lines: 14 };

// As it was written. `sought` is the pattern of a search.
function said(text, kind, sought) {
  const box = el(kind ? `div.said.${kind}` : "div.said", { dir: "auto" }, text);
  markMatches(box, sought);
  return withButtons(box, text);
}

function replyView(text, answer, sought) {
  const box = el("div.said.reply", { dir: "auto" });
  // Markdown would flatten code that has no fence around it.
  const isBareCode = !text.includes("```") && /\n[ \t]+\S/.test(answer ?? "") && /^\s*(def|class|import|from|select|with)\s/i.test(answer);
  const canRender = !isBareCode && rendered(text) !== null;
  const button = canRender && el("button.raw", { type: "button", click: () => fill(box.classList.contains("markdown")) });
  function fill(isRaw) {
    box.replaceChildren(...(isRaw ? [text] : rendered(text)));
    box.classList.toggle("markdown", !isRaw);
    box.classList.toggle("code", isRaw && (canRender || isBareCode));
    if (button) button.textContent = isRaw ? "Formatted" : "Raw text";
    markMatches(box, sought);
    if (answer && answer !== text.trim() && !answer.includes("\n")) markAnswer(box, answer);
  }
  fill(!canRender);
  // A match that lies in a formula, or runs across formatting, shows only in the raw text.
  if (canRender && sought?.test(text) && !box.querySelector("mark.found")) fill(true);
  return withButtons(box, text, button);
}

function withButtons(box, text, more) {
  const isLong = text.length > LONG.characters || text.split("\n").length > LONG.lines;
  const clip = (isClipped) => {
    box.classList.toggle("clipped", isClipped);
    button.textContent = isClipped ? "Show all" : "Show less";
    button.setAttribute("aria-expanded", !isClipped);
  };
  const button = isLong && el("button", { type: "button", click: () => clip(!box.classList.contains("clipped")) });
  if (isLong) clip(!box.querySelector("mark.found"));
  return [box, (button || more) && el("p.buttons", null, button, more)];
}

function textNodesOf(box) {
  const walker = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  return nodes;
}

const isInFormula = (node) => node.parentElement.closest("math");

function markMatches(box, sought) {
  if (!sought) return;
  for (const node of textNodesOf(box)) {
    if (!isInFormula(node) && sought.test(node.data)) node.replaceWith(el("span", null, marked(node.data, sought)));
  }
}

// The text, as a list in which each match is an element.
function marked(text, sought) {
  return sought ? text.split(sought).map((part, at) => (at % 2 ? el("mark.found", null, part) : part)) : text;
}

// The answer is taken to be the last place that has its words. Formatting may have split that up, or made it a formula.
function markAnswer(box, answer) {
  let at = box.textContent.lastIndexOf(answer);
  const node = at >= 0 && textNodesOf(box).find((each) => at < each.length || ((at -= each.length), false));
  if (!node || isInFormula(node) || at + answer.length > node.length) return;
  node.replaceWith(node.data.slice(0, at), el("mark", null, answer), node.data.slice(at + answer.length));
}
