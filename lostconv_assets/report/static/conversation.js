// One instruction, with two of its runs side by side.
"use strict";

const PLACES = ["left", "right"];

// `#conversation=ID&beside=ID`
async function conversationView(visit) {
  const { conversations, nStored } = await catalogue;
  const { conversation, beside, ...rest } = visit.asked;
  const [left, right] = [conversation, beside].filter(Boolean).map((id) => {
    if (conversations.has(id) || conversations.size === nStored) return found(conversations.get(id), "conversation");
    throw new NotInReport("This report is a sample, and does not hold that conversation. If it is stored, lostconv show ID prints it.");
  });
  const named = { result: left.result.id, instruction: left.instruction.hash, left: left.id, right: right?.id, other: right?.result.id };
  return instructionView(visit, { ...rest, ...named });
}

async function instructionView(visit, asked = visit.asked) {
  const { results, instructions, conversations } = await catalogue;
  const result = found(results.get(asked.result), "result");
  const instruction = found(instructions.get(asked.instruction), "instruction");
  const [record, runs] = await Promise.all([recordOf(instruction), runsOf(instruction, result, asked.other)]);
  const held = runs.filter((run) => conversations.has(run.id));
  const pair = choosePair(held.some((run) => run.result === result) ? held : runs, runs, result, asked);
  const here = { result: result.id, other: asked.other, instruction: instruction.hash, left: pair[0].id, right: pair[1]?.id, search: asked.search };
  const sides = await Promise.all(pair.map(async (run, at) => ({
    run, place: PLACES[at], transcript: await transcriptOf(run.id), ...namesOf(run, pair[1 - at]),
    linkTo: (turn) => link({ ...here, turn: `${PLACES[at]}-${turn}` }),
  })));
  const parting = partingOf(sides);
  const nRows = 1 + Math.max(1, ...sides.map(({ transcript }) => transcript?.turns.length ?? 0));
  const sought = patternOf(asked.search);
  const sections = sides.map((side, at) => {
    const { run, place, transcript } = side;
    const fault = faultOf(side, sides[1 - at]);
    const section = el(`section.side.${place}.is-${outcomeOf(run)}`, { "aria-label": side.name },
      sideHeader(side, fault, runChooser(side, runs, here, conversations)),
      transcript ? transcript.turns.map((turn) => turnView(turn, side, { parting, fault, sought })) : leftOut(run));
    section.style.gridRow = `span ${nRows}`;
    return section;
  });
  const both = el(sides.length > 1 ? "div.sides" : "div.sides.single", null, sections);
  return [
    crumbs([titleOf(result), link({ result: result.id })]), heading(instruction.id), recordView(record),
    parting && partingView(parting, sides), sides.length > 1 && switchView(sides, both, visit), both,
  ];
}

// This result's runs, then the same assistant's in other settings and with remedies.
async function runsOf(instruction, result, otherId) {
  const isRelated = (other) => ["assistant_id", "task", "instruction_set", "native_tools"].every((key) => other[key] === result[key]);
  const others = [...(await catalogue).results.values()].filter((other) => other !== result && (other.id === otherId || isRelated(other)));
  const isRegraded = (other) => other.grading_id !== result.grading_id;
  others.sort((a, b) => isRegraded(a) - isRegraded(b));
  const lists = await Promise.all([result, ...others].map(async (each) => {
    const row = (await instructionsOf(each)).find((row) => row.hash === instruction.hash);
    return (row?.runs ?? []).map((run) => ({ ...run, result: each }));
  }));
  found(lists[0][0], "instruction in this result");
  // A conversation with two gradings is listed once, or it could be set against itself.
  const seen = new Set();
  return lists.flat().filter((run) => !seen.has(run.id) && seen.add(run.id));
}

// The best run and the worst. Where all of this result's score the same, another setting may give the contrast.
function choosePair(candidates, runs, result, asked) {
  const named = (id) => id && found(runs.find((run) => run.id === id), "conversation");
  const own = candidates.filter((run) => run.result === result);
  const worst = own.reduce((least, run) => ((run.score ?? 101) < (least.score ?? 101) ? run : least));
  const first = named(asked.left) || worst;
  const distance = (run) => (run.score === null || first.score === null ? 0 : Math.abs(run.score - first.score));
  const furthest = (some) => some.filter(distance).sort((a, b) => distance(b) - distance(a))[0];
  const second = named(asked.right) || furthest(own) || furthest(candidates) || candidates.find((run) => run !== first);
  if (!second) return [first];
  return !asked.left && second.score > first.score ? [second, first] : [first, second];
}

function recordView(record) {
  const shards = record.shards.map((shard) => {
    const cut = shard.length > [...(shard.text ?? "")].length ? " …" : "";
    return el("li", null, tag(`shard ${shard.id}`), el("div", null, said((shard.text ?? "") + cut)));
  });
  const fields = record.fields.map(([name, text]) => [el("dt", null, spaced(name)), el("dd", null, text)]);
  const reference = el("details.folded", null, el("summary", null, "The whole instruction and its reference"), el("dl.fields", null, fields));
  return [el("ol.shards", { "aria-label": "The instruction's shards" }, shards), fields.length > 0 && reference];
}

// `name` tells a run from the other. `role` is set where one is a night's sample and the other that night's baseline.
function namesOf(run, other) {
  const [mine, theirs] = [run.result, other?.result ?? run.result];
  if (mine.baselines?.includes(theirs.condition_id)) {
    const name = mine.is_last_night ? "Tonight's run" : "That night's run";
    return { name, role: `${name}, ${mine.night}` };
  }
  if (theirs.baselines?.includes(mine.condition_id)) return { name: "The baseline's run", role: "The baseline's run" };
  if (mine === theirs) return { name: `Run ${run.repetition}` };
  const role = mine.name !== theirs.name && mine.name;
  return { name: mine.setting === theirs.setting ? mine.name : mine.setting.toUpperCase(), role };
}

function runChooser({ run, place }, runs, here, conversations) {
  const option = (each) => {
    const absent = conversations.has(each.id) ? "" : " (text not in this report)";
    return el("option", { value: each.id, selected: each === run }, `Run ${each.repetition}: ${outcomeText(each)}${absent}`);
  };
  const options = [...new Set(runs.map((each) => each.result))].map((result) =>
    el("optgroup", { label: titleOf(result) }, runs.filter((each) => each.result === result).map(option)));
  const change = (event) => { location.hash = link({ ...here, [place]: event.target.value, side: place }); };
  return el("select", { id: place, "aria-label": `The run on the ${place}`, change }, options);
}

function leftOut(run) {
  return el("div.empty", null, el("p", null, "The sample leaves out this conversation's text."),
    el("p", null, "To read it: ", el("code", null, `lostconv show ${run.id}`)));
}

// A narrow screen shows one run at a time. Switching keeps the turn that is being read.
function switchView(sides, both, visit) {
  const select = (place) => {
    both.dataset.shown = place;
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", PLACES[at] === place));
  };
  const switchTo = (place) => {
    const edge = bar.getBoundingClientRect().bottom;
    const turnsOf = (shown) => [...both.querySelectorAll(`.${shown} > .turn`)];
    const at = turnsOf(both.dataset.shown).findLastIndex((turn) => turn.getBoundingClientRect().top <= edge + 24);
    if (place === both.dataset.shown) return;
    select(place);
    visit.replace({ side: place });
    if (at >= 0) (turnsOf(place)[at] ?? turnsOf(place).at(-1) ?? both).scrollIntoView();
  };
  const buttons = sides.map(({ run, place, name }) =>
    el("button", { type: "button", click: () => switchTo(place) }, el("span", null, name), tag(outcomeText(run), outcomeOf(run))));
  const bar = el("div.switch", { role: "group", "aria-label": "Which run to show" }, buttons);
  select((visit.asked.side ?? visit.asked.turn ?? "").startsWith("right") ? "right" : "left");
  return bar;
}
