// The formulas in a reply. Temml's MathML is made from a model's text, so only known parts of it are kept.
"use strict";

const MATHML = "http://www.w3.org/1998/Math/MathML";
const MATH_ELEMENTS = new Set([
  "math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover",
  "munderover", "mmultiscripts", "mprescripts", "none", "mtable", "mtr", "mtd", "mstyle", "mpadded", "mphantom", "menclose",
]);
const MATH_ATTRIBUTES = new Set([
  "display", "displaystyle", "scriptlevel", "mathvariant", "form", "fence", "separator", "stretchy", "symmetric", "largeop",
  "movablelimits", "accent", "accentunder", "linethickness", "lspace", "rspace", "minsize", "maxsize", "width", "notation",
]);
const CLOSERS = { $: "$", $$: "$$", "\\(": "\\)", "\\[": "\\]" };
const DISPLAYED_IN_A_LINE = /\$\$(?=[^$]*[\\=^_])([^$]+)\$\$|\\\[((?:(?!\\\[).)*?[\\=^_](?:(?!\\\[).)*?)\\\]/y;
const BETWEEN_DOLLARS = /(?<![\w$])\$((?:\\.|[^\\$\n])+)\$(?![\w(])/y;

// A plugin for markdown-it.
function findFormulas(parser) {
  parser.use(mdItPluginTex.tex, { delimiters: "all", render: () => "" });
  parser.inline.ruler.before("escape", "math_displayed", displayedInALine);
  parser.inline.ruler.before("math_inline_dollar", "money", money);
}

function matchHere(pattern, state) {
  pattern.lastIndex = state.pos;
  const match = pattern.exec(state.src);
  return pattern.lastIndex <= state.posMax ? match : null;
}

// The plugin finds a displayed formula only on lines of its own.
function displayedInALine(state, isSilent) {
  const match = matchHere(DISPLAYED_IN_A_LINE, state);
  if (!match) return false;
  if (!isSilent) Object.assign(state.push("math_inline", "math", 0), { content: match[1] ?? match[2], markup: match[0].slice(0, 2) });
  state.pos += match[0].length;
  return true;
}

// Takes a dollar sign as text before the plugin can: in "5$ or 6$", and where prose or half a sum leads to the next.
function money(state, isSilent) {
  if (state.src[state.pos] !== "$") return false;
  const between = matchHere(BETWEEN_DOLLARS, state)?.[1].replace(/\\[a-z]+(\{[^{}]*\})?/gi, "\\");
  if (between && !/^\d.*[a-z]{3}|^[,.;:)]|^\d.*[-+*/=(×]$|[a-z]{2} [a-z]{2}/i.test(between)) return false;
  if (!isSilent) state.pending += "$";
  state.pos += 1;
  return true;
}

function formulaView({ content, markup, block, map }, lines) {
  const source = block ? lines.slice(...map).join("\n") : markup + content + CLOSERS[markup];
  const isClosed = source.trimEnd().endsWith(CLOSERS[markup]);
  const math = isClosed && mathOf(content, Boolean(block));
  return el(`${block ? "div" : "span"}.${math ? "formula" : "unread"}`, null, math || source);
}

// Null for what is not LaTeX that Temml knows.
function mathOf(latex, displayMode) {
  // To LaTeX a bare % hides the rest of the line, and a bare $ is an error. A model means percent and dollars.
  const meant = latex.replace(/(?<!\\)%|(?<!\\)\$(?=\d)/g, "\\$&");
  const holder = el("span");
  try {
    temml.render(meant, holder, { displayMode, throwOnError: true, trust: false, maxSize: [10, 100], wrap: "none" });
    return knownPartsOf(holder.querySelector("math"));
  } catch {
    return null;
  }
}

function knownPartsOf(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  const copy = document.createElementNS(MATHML, MATH_ELEMENTS.has(node.localName) ? node.localName : "mrow");
  for (const { name, value } of node.attributes) if (MATH_ATTRIBUTES.has(name)) copy.setAttribute(name, value);
  for (const side of ["left", "right"]) if (node.classList.contains(`tml-${side}`)) copy.classList.add(`to-${side}`);
  if (node.style?.border) copy.classList.add("boxed");
  copy.append(...[...node.childNodes].map(knownPartsOf));
  return copy;
}
