// The list of conversations. Its search box and filters stay in place while the rows below them change.
"use strict";

const FILTERS = {
  model: { values: ({ result }) => [result.model] },
  task: { values: ({ result }) => [result.task] },
  setting: { values: ({ result }) => [result.setting], shown: (value) => value.toUpperCase() },
  outcome: { values: (each) => [outcomeOf(each)], shown: spaced },
  label: { title: "Has a reply labelled", values: (each) => each.labels, shown: spaced },
  remedy: { values: ({ result }) => [result.remedy ?? "none"], shown: orNone("No remedy"), isOptional: true },
  persona: { values: ({ result }) => [result.persona ?? "none"], shown: orNone("No persona"), isOptional: true },
  samples: {
    title: "Nightly and CI samples",
    values: ({ result }) => [result.is_sample ? "only" : "none"],
    shown: (value) => ({ none: "Leave them out", only: "Only them" })[value] ?? value,
    isOptional: true,
  },
  cause: {
    title: "Cause of the loss",
    values: (each) => [each.cause ?? "none"],
    shown: (value) => CAUSES[value]?.name ?? orNone("None given")(value),
    isOptional: true,
  },
};

// Back to a list needs no second search.
let lastSearch = {};

function orNone(words) {
  return (value) => (value === "none" ? words : value);
}

async function conversationsView(visit) {
  const { conversations, nStored } = await catalogue;
  const all = [...conversations.values()];
  const lede = "Turn by turn: what the user gave, what the model answered, and how that scored.";
  const top = [heading("Where did it get lost?"), el("p.lede", null, lede)];
  if (!all.length) {
    const command = el("p", null, "To fill this in: ", el("code", null, "lostconv run --model MODEL"));
    return [top, el("div.empty", null, el("p", null, "No conversation is stored."), command)];
  }
  const count = el("p.count", { role: "status" });
  const list = el("div.list");
  const pointerIsUp = watchPointer(list);

  async function refresh() {
    const { asked } = visit;
    const isWanted = () => visit.isCurrent && visit.asked === asked;
    const showProgress = (share) => { count.textContent = `Searching… ${Math.round(100 * share)}%`; };
    list.setAttribute("aria-busy", true);
    const matches = await matching(all, asked, isWanted, showProgress).catch(onlyNotInReport);
    await pointerIsUp();
    if (!isWanted()) return;
    const hasFailed = matches instanceof NotInReport;
    count.textContent = hasFailed ? `The search could not finish: ${matches.message}` : `${matches.size.toLocaleString("en")} of ${counted(all.length, "conversation")}`;
    refill(list, hasFailed ? [] : [notCovered(asked, all.length, nStored), matchesView(matches, asked)]);
    list.setAttribute("aria-busy", false);
  }

  const controls = controlsView(all, visit, refresh);
  visit.settled = refresh();
  return [top, controls, count, list];
}

async function matching(all, asked, isWanted, showProgress) {
  const filters = Object.entries(FILTERS).filter(([name]) => asked[name]);
  const kept = all.filter((each) => filters.every(([name, { values }]) => values(each).includes(asked[name])));
  const sought = patternOf(asked.search);
  if (!sought) return new Map(kept.map((each) => [each, {}]));
  const key = link({ ...asked, page: null });
  if (lastSearch.key === key) return lastSearch.matches;
  const found = await search(kept, sought, isWanted, showProgress);
  if (!found) return null;
  lastSearch = { key, matches: new Map(kept.filter((each) => found.has(each)).map((each) => [each, found.get(each)])) };
  return lastSearch.matches;
}

// A row that is swapped between the press and the release loses its click. Gives a function to await before a swap.
function watchPointer(list) {
  let released;
  list.addEventListener("pointerdown", () => {
    released = new Promise((release) => {
      const ending = new AbortController();
      const end = () => { ending.abort(); setTimeout(release, 100); }; // the click comes after these
      for (const name of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
        addEventListener(name, end, { signal: ending.signal });
      }
    });
  });
  return () => released;
}

// A reader who has tabbed into the list stays in it.
function refill(list, content) {
  const focus = list.contains(document.activeElement) && focusedControl();
  list.replaceChildren(...el("div", null, content).childNodes);
  if (focus) (controlAt(focus) ?? list.querySelector("a"))?.focus({ preventScroll: true });
}

function controlsView(all, visit, refresh) {
  const choosers = Object.entries(FILTERS).map(([name, { title, values, shown = String, isOptional }]) => {
    const chosen = visit.asked[name];
    const choices = [...new Set([...all.flatMap(values), ...(chosen ? [chosen] : [])])];
    if (isOptional && choices.length < 2 && !chosen) return null;
    choices.sort((a, b) => (b === "none") - (a === "none") || a.localeCompare(b, "en", { numeric: true }));
    const options = choices.map((value) => el("option", { value, selected: value === chosen }, shown(value)));
    const change = ({ target }) => { visit.push({ [name]: target.value, page: null }); refresh(); };
    return el("label", null, title ?? capitalised(name), el("select", { id: name, change }, el("option", { value: "" }, "All"), options));
  });
  const input = ({ target }) => { visit.replace({ search: target.value, page: null }); refresh(); };
  const box = el("input", {
    id: "search", type: "search", value: visit.asked.search ?? "", placeholder: "A word, a phrase or an id",
    autocomplete: "off", spellcheck: "false", maxlength: LONGEST_SEARCH, input,
  });
  return el("div.filters", { role: "search" }, el("label.search", null, "Search what was said", box), choosers);
}

function notCovered(asked, nHeld, nStored) {
  if (nHeld === nStored || !patternOf(asked.search)) return null;
  return el("p.uncovered", null,
    `The search did not cover the ${counted(nStored - nHeld, "conversation")} that this sample leaves out. `,
    "The warehouse's table ", el("code", null, "turns"), " has them all: use ", el("code", null, "lostconv query"), ".");
}

function matchesView(matches, asked) {
  if (!matches.size) {
    const phrase = /\S\s+\S/.test(asked.search ?? "") && "The words are sought as one phrase, in that order. ";
    return el("div.empty", null, el("p", null, "Nothing matches. ", phrase, el("a", { href: link({}) }, "Clear the search and the filters")));
  }
  const [shown, pager] = paged([...matches], asked);
  const sought = patternOf(asked.search);
  const rows = shown.map(([each, match]) => {
    const turn = match.turn && `left-${match.turn}`;
    const href = link({ conversation: each.id, search: sought && asked.search, turn });
    const where = match.turn ? `Turn ${match.turn}, ${match.speaker}` : match.speaker;
    const excerpt = match.text && el("span.excerpt", { dir: "auto" }, el("span.where", null, `${where}: `), excerptOf(match.text, sought));
    return [
      [instructionLink(each.instruction, href, sought), excerpt],
      each.result.name, each.result.task, each.result.setting.toUpperCase(), each.repetition, each.nTurns,
      [tag(outcomeText(each), outcomeOf(each)), each.score !== null && !each.hasAttempt && el("small", null, "no attempt"),
        each.cause && el("small", null, `cause: ${CAUSES[each.cause].name.toLowerCase()}`)],
    ];
  });
  const columns = [["Instruction", true], ["Model", true], ["Task", true], ["Setting", true], ["Run"], ["Turns"], ["Outcome", true]];
  return [table("Conversations", columns, rows), pager];
}
