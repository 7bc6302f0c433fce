// The parts that both lists share.
"use strict";

const ROWS_A_PAGE = 100;

// A click anywhere on a row follows its first link. On a phone a row is a card, so each number carries its column's name.
function table(name, columns, rows) {
  const cell = (kind, [title, isText], content) =>
    el(isText ? `${kind}.text` : kind, { scope: kind === "th" && "col", "data-title": title }, content);
  const head = el("tr", null, columns.map((column) => cell("th", column, column[0])));
  const body = rows.map((row) => el("tr", { click: openRow }, row.map((content, at) => cell("td", columns[at], content))));
  return el("div.scroll", null, el("table.rows", { "aria-label": name }, el("thead", null, head), el("tbody", null, body)));
}

function openRow({ target, currentTarget, ctrlKey, metaKey, shiftKey }) {
  const isSelecting = !getSelection().isCollapsed && currentTarget.contains(getSelection().anchorNode);
  if (target.closest("a") || isSelecting || ctrlKey || metaKey || shiftKey) return;
  const first = currentTarget.querySelector("a");
  first.focus({ preventScroll: true });
  first.click();
}

function instructionLink(instruction, href, sought) {
  return [el("a.instruction", { href }, marked(instruction.id, sought)), el("span.opening", { dir: "auto" }, marked(instruction.opening, sought))];
}

function paged(rows, asked) {
  const last = Math.max(1, Math.ceil(rows.length / ROWS_A_PAGE));
  const page = Math.min(last, Math.max(1, parseInt(asked.page, 10) || 1));
  const step = (text, to) => to >= 1 && to <= last && el("a", { href: link({ ...asked, page: to }) }, text);
  const pager = el("nav.pages", { "aria-label": "Pages of the list" },
    step("Previous", page - 1), el("span", null, `Page ${page} of ${last}`), step("Next", page + 1));
  return [rows.slice((page - 1) * ROWS_A_PAGE, page * ROWS_A_PAGE), last > 1 && pager];
}
