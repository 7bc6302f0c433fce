// One instruction, with two of its runs side by side.
"use strict";

const LONG = { characters: 900, lines: 14 };
const ENDINGS = {
  length: "cut off at the token limit", content_filter: "stopped by a content filter", context_overflow: "out of context",
  tool_limit: "stopped at the limit on rounds of calls",
  session_lost: "its session broke after this turn",
};

async function instructionView(asked) {
  const { results, instructions, conversations } = await catalogue;
  const result = found(results.get(asked.result), "result");
  const instruction = found(instructions.get(asked.instruction), "instruction");
  const [record, runs] = await Promise.all([recordOf(instruction), runsOf(instruction, result, asked.other)]);
  const held = runs.filter((run) => conversations.has(run.id));
  const pair = choosePair(held.some((run) => run.result === result) ? held : runs, runs, result, asked);
  const transcripts = await Promise.all(pair.map((run) => transcriptOf(run.id)));
  const here = { result: result.id, other: asked.other, instruction: instruction.hash, left: pair[0].id, right: pair[1]?.id };
  const nRows = 1 + Math.max(1, ...transcripts.map((transcript) => transcript?.turns.length ?? 0));
  const sides = pair.map((run, at) => {
    const name = at ? "right" : "left";
    const section = el(`section.side.is-${outcomeOf(run)}`, { "aria-label": `The run on the ${name}` },
      sideHeader(run, transcripts[at], runs, name, here, conversations),
      transcripts[at] ? transcripts[at].turns.map((turn) => turnView(turn, transcripts[at], name, here)) : leftOut(run));
    section.style.gridRow = `span ${nRows}`;
    return section;
  });
  return [
    crumbs([titleOf(result), link({ result: result.id })]), heading(instruction.id), recordView(record),
    el(pair.length > 1 ? "div.sides" : "div.sides.single", null, sides),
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
  return [el("ol.shards", null, shards), fields.length > 0 && reference];
}

function sideHeader(run, transcript, runs, name, here, conversations) {
  const option = (each) => {
    const absent = conversations.has(each.id) ? "" : " (text not in this report)";
    return el("option", { value: each.id, selected: each === run }, `Run ${each.repetition}: ${outcomeText(each)}${absent}`);
  };
  const options = [...new Set(runs.map((each) => each.result))].map((result) =>
    el("optgroup", { label: titleOf(result) }, runs.filter((each) => each.result === result).map(option)));
  const change = (event) => { location.hash = link({ ...here, [name]: event.target.value }); };
  const outcome = outcomeText(run);
  const title = `${outcome[0].toUpperCase()}${outcome.slice(1)} in ${run.result.setting.toUpperCase()}${run.result.remedy ? ` with ${run.result.remedy}` : ""}${run.result.persona ? ` (${run.result.persona})` : ""}`;
  const wrong = transcript && firstWrong(transcript);
  const notes = transcript && [
    el("p.note", null,
      wrong && [el("a", { href: link({ ...here, turn: `${name}-${wrong.turn}` }) }, `First ${faultOf(wrong)} at turn ${wrong.turn}`), " · "],
      transcript.endReason && `Ended: ${spaced(transcript.endReason)} · `,
      transcript.loggedScore !== null && `The log scores it ${score(transcript.loggedScore)} · `, el("code", null, run.id)),
    transcript.error && el("p.note", null, transcript.error),
    transcript.grading !== run.result.grading_id &&
      el("p.note", null, "It has been graded again since. The labels and scores below are the latest, and may differ from the figure."),
  ];
  return el("header", null, el("h2", null, title),
    el("select", { id: name, "aria-label": `The run on the ${name}`, change }, options), notes);
}

function leftOut(run) {
  return el("div.empty", null, el("p", null, "The sample leaves out this conversation's text."),
    el("p", null, "To read it: ", el("code", null, `lostconv show ${run.id}`)));
}

function firstWrong(transcript) {
  return transcript.turns.find((turn) => turn.isCounted && (turn.isAttempt ? turn.score === 0 : hasWrongCall(turn)));
}

function faultOf(turn) {
  return !turn.tools ? "wrong answer" : hasWrongCall(turn) ? "wrong call" : "score of 0";
}

function turnView(turn, transcript, name, here) {
  const id = `${name}-${turn.turn}`;
  const isConfirmation = transcript.turns[turn.turn - 2]?.tools?.awaitsConfirmation;
  const userTags = [turn.shard !== null && `shard ${turn.shard}`, isConfirmation && "confirmation", turn.twist,
    ...(turn.flags ?? []), turn.fallback && `fell back: ${turn.fallback}`];
  const replyTags = [turn.isPlanted ? "planted, not the model's" : (turn.label ?? "not labelled"), ENDINGS[turn.finish]];
  const tags = (texts) => texts.filter(Boolean).map((text) => tag(spaced(text)));
  const aside = (title, text) => text && el("details", null, el("summary", null, title), said(text));
  const sent = turn.sent && JSON.parse(turn.sent).map(messageText).join("\n\n");
  const isLastCounted = turn === transcript.turns.findLast((each) => each.isCounted);
  return el("article.turn", { id, tabindex: -1 },
    el("h3", null, el("a", { href: link({ ...here, turn: id }) }, `Turn ${turn.turn}`),
      turn === firstWrong(transcript) && tag(`first ${faultOf(turn)}`, "lost"),
      !turn.isCounted && !turn.isPlanted && tag("after the end, not counted")),
    el("p.speaker", null, "User", tags(userTags)), said(turn.user ?? "", "user"),
    aside("What the remedy sent in its place", sent),
    el("p.speaker", null, "Model", tags(replyTags)), aside("Thinking", turn.thinking), turn.tools && stepsView(turn.tools),
    said(turn.reply || "(nothing)", "reply", turn.answer),
    isLastCounted && transcript.missing && missingView(transcript.missing),
    turn.isAttempt && verdictView(turn));
}

function verdictView(turn) {
  const outcome = turn.score === null ? "unscored" : outcomeOf(turn);
  const verdict = tag(turn.score === null ? "not scored" : `score ${score(turn.score)}`, outcome);
  const differs = turn.loggedScore !== null && score(turn.loggedScore) !== score(turn.score ?? -1);
  const what = turn.tools ? "The calls up to here" : turn.answer === null ? "No answer found" : "Extracted answer";
  return el(`div.verdict.is-${outcome}`, null,
    el("p", null, what, verdict, differs && tag(`logged ${score(turn.loggedScore)}`)),
    turn.answer !== null && said(turn.answer, "answer"),
    turn.criteria && el("ul.criteria", { "aria-label": "What the judge found" }, turn.criteria.map(criterionView)));
}

function criterionView([verdict, criterion, reason]) {
  const kind = { met: "won", "partly met": "partial", "not met": "lost" }[verdict];
  return el("li", null, tag(verdict, kind),
    el("div", { dir: "auto" }, el("p", null, criterion), reason && el("p.reason", null, reason)));
}

function said(text, kind, answer) {
  const at = answer && answer !== text.trim() ? text.lastIndexOf(answer) : -1;
  const parts = at < 0 ? text : [text.slice(0, at), el("mark", null, answer), text.slice(at + answer.length)];
  const box = el(kind ? `div.said.${kind}` : "div.said", { dir: "auto" }, parts);
  box.classList.toggle("code", text.includes("```"));
  if (text.length <= LONG.characters && text.split("\n").length <= LONG.lines) return box;
  box.classList.add("clipped");
  const click = ({ target }) => {
    const isClipped = box.classList.toggle("clipped");
    target.textContent = isClipped ? "Show all" : "Show less";
    target.setAttribute("aria-expanded", !isClipped);
  };
  return [box, el("button", { type: "button", "aria-expanded": "false", click }, "Show all")];
}
