// A reply's Markdown. markdown-it only parses: its tokens become elements here, so no text is ever read as HTML.
"use strict";

const LONGEST_MARKDOWN = 100_000;
const CONTAINERS = new Set(["p", "ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td", "strong", "em", "s"]);

// A quotation would take the > from ">= 5". Without text_join, an escape or an entity keeps a token of its own.
const markdown = markdownit({ html: false }).disable(["reference", "autolink", "blockquote", "text_join"]).use(findFormulas);
// Anything else stays as written, such as the code `steps[0](x)`.
markdown.validateLink = (address) => /^https?:\/\//i.test(address);

// Null where it would look as the raw text does, or cannot be rendered.
function rendered(text) {
  if (text.length > LONGEST_MARKDOWN) return null;
  const tokens = markdown.parse(text, {});
  if (dropsWords(tokens, text)) return null;
  const root = el("div");
  build(tokens, root, text.split(/\r\n?|\n/));
  const unspaced = (words) => words.replace(/\s/g, "");
  const isPlain = !root.querySelector(":not(p, br)") && unspaced(root.textContent) === unspaced(text);
  return isPlain || !root.textContent.trim() ? null : [...root.childNodes];
}

// Markdown drops a row's spare cells, and what follows the language on a fence's first line.
function dropsWords(tokens, text) {
  const length = (words) => words.replace(/[^\p{L}\p{N}]/gu, "").length;
  return length(tokens.map((token) => token.info.trim().split(/\s/)[0] + token.content).join("")) < length(text);
}

function build(tokens, root, lines) {
  const open = [{ element: root }];
  tokens.forEach((token, at) => {
    const parent = open.at(-1).element;
    if (token.nesting > 0) {
      const isLiteral = isNoEmphasis(token, tokens[at - 1], tokens[at + 1]);
      const element = isLiteral ? el("span", null, token.markup) : container(token);
      const after = isLiteral ? token.markup : token.tag === "a" ? address(token.attrGet("href")) : "";
      open.push({ element: parent.appendChild(element), after });
    } else if (token.nesting < 0) {
      parent.append(open.pop().after);
    } else if (token.type === "inline") {
      build(token.children, parent, lines);
    } else {
      parent.append(leaf(token, lines));
    }
  });
}

// Without their marks, 2*3*4 would read as 234, COUNT(*) as COUNT(), and __init__ as init.
function isNoEmphasis(token, before, next) {
  if (token.markup === "__") return true;
  if (!token.markup.startsWith("*") || !["em", "strong"].includes(token.tag)) return false;
  const isAfterOperand = /[\p{Script=Latin}\p{Script=Greek}\p{N})\]]$/u.test(before?.content ?? "");
  return isAfterOperand || (token.tag === "em" && /^[^\p{L}"“]/u.test(next.content));
}

function container(token) {
  if (token.type === "heading_open") return el("p.heading"); // the page's own outline stays as it is
  if (token.tag === "ul") return el("ul", { "data-mark": token.markup }); // it may be the sign of a sum's next line
  if (token.tag === "li") return el("li", { value: token.info || null }); // the model's numbers, also where they skip
  return el(CONTAINERS.has(token.tag) ? token.tag : "span");
}

// Links and images are not followed or loaded. They show where they point.
const address = (url) => el("span.address", null, ` (${url})`);

function leaf(token, lines) {
  switch (token.type) {
    case "softbreak": case "hardbreak": return el("br");
    case "text_special": return token.markup === "\\$" ? "$" : token.markup; // \d+\. is not \d+.
    case "hr": return el("hr");
    case "code_inline": return el("code", null, token.content);
    case "fence": case "code_block": return el("pre", { dir: "ltr" }, token.content.replace(/\n$/, ""));
    case "image": return el("span", null, `[image: ${token.content}]`, address(token.attrGet("src")));
    case "math_inline": case "math_block": return formulaView(token, lines);
    default: return token.content;
  }
}
