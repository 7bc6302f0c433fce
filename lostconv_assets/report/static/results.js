// The instructions behind a score. The link that led here may say what that score was, and what it rested on.
"use strict";

const GLYPHS = { won: "✓", lost: "✗", failed: "!", unfinished: "…" };
const mean = (values) => (values.length ? values.reduce((sum, value) => sum + value, 0) / values.length : null);
const performanceOf = (rows) => mean(rows.map((row) => row.performance).filter((value) => value !== null));
const nScored = (rows) => rows.filter((row) => row.nRuns).length;

async function resultsView({ asked }) {
  const { results } = await catalogue;
  const named = (ids) => ids.split(",").map((id) => found(results.get(id), "result"));
  const [chosen, partners] = [named(asked.result), asked.paired ? named(asked.paired) : []];
  const whole = await Promise.all(chosen.map(async (result) =>
    (await instructionsOf(result)).filter((row) => !asked.axis || row.axis === asked.axis)));
  const paired = await Promise.all(chosen.map((result, at) => scoredInAll(whole[at], result, partners)));
  const followed = Number.parseFloat(asked.figure);
  const meanOf = (lists) => mean(lists.map(performanceOf).filter((value) => value !== null));
  const agrees = (lists) => meanOf(lists) !== null && Math.abs(meanOf(lists) - followed) < 0.005;
  const isNarrowed = agrees(paired) && nScored(paired.flat()) < nScored(whole.flat());
  const lists = isNarrowed ? paired : whole;

  const isSeveralTasks = chosen.length > 1 && new Set(chosen.map((result) => result.task)).size === chosen.length;
  const sentences = [
    isNarrowed && narrowedNote(followed, paired, whole, meanOf(whole), asked),
    !Number.isNaN(followed) && !agrees(lists) && disagreementNote(followed, whole, meanOf(whole), asked),
    isSeveralTasks && `The mean performance of the ${chosen.length} tasks below, weighted equally, is ${figure(meanOf(lists))}.`,
  ].filter(Boolean);
  const note = sentences.length > 0 && el("div.agreement", null, sentences.map((sentence) => el("p", null, sentence)));
  const views = chosen.map((result, at) => resultView(result, lists[at], nScored(lists[at]) < nScored(whole[at]), asked));
  return [crumbs(), note, await Promise.all(views)];
}

async function scoredInAll(rows, result, partners) {
  const lists = await Promise.all(partners.filter((other) => other.task === result.task).map(instructionsOf));
  const scored = lists.map((list) => new Set(list.filter((row) => row.nRuns).map((row) => row.hash)));
  return rows.filter((row) => row.nRuns && scored.every((hashes) => hashes.has(row.hash)));
}

function narrowedNote(followed, paired, whole, wholeMean, asked) {
  const nAll = nScored(whole.flat()).toLocaleString("en");
  return [
    `The score that you followed, ${figure(followed)}, rests on the ${counted(nScored(paired.flat()), "instruction")} with a score `,
    `in everything that it was compared with, so only those are listed. Over all ${nAll} it is ${figure(wholeMean)}. `,
    el("a", { href: link({ result: asked.result, axis: asked.axis }) }, "List them all"),
  ];
}

function disagreementNote(followed, whole, wholeMean, asked) {
  const [nAll, nUsed, nRuns] = [nScored(whole.flat()), Number.parseInt(asked.n, 10), Number.parseInt(asked.runs, 10)];
  const parts = [nUsed < nAll && `${nUsed.toLocaleString("en")} of these instructions`, nRuns && `${counted(nRuns, "run")} of each instruction`];
  return `The score that you followed is ${figure(followed)}. To compare like with like, it rests on only `
    + `${parts.filter(Boolean).join(", and ") || "some of these instructions or runs"}. `
    + `Listed here is every run of all ${counted(nAll, "instruction")}, which gives ${figure(wholeMean)}.`;
}

async function resultView(result, all, isNarrowed, asked) {
  const { instructions, conversations } = await catalogue;
  const isHeld = (row) => row.runs.some((run) => conversations.has(run.id));
  const held = all.filter(isHeld);
  const [shown, pager] = paged([...held, ...all.filter((row) => !isHeld(row))], asked);
  const hasSpread = all.some((row) => row.aptitude !== null);
  const measures = hasSpread ? ["performance", "aptitude", "unreliability"] : ["performance"];
  const rows = shown.map((row) => {
    const runs = row.runs.map((run) => {
      const outcome = outcomeOf(run);
      const glyph = outcome === "partial" ? String(Math.round(run.score)) : (GLYPHS[outcome] ?? "–");
      const title = `Run ${run.repetition}: ${outcomeText(run)}`;
      if (!conversations.has(run.id)) return el(`span.tag.${outcome}`, { title: `${title} (text not in this report)` }, glyph);
      const href = link({ result: result.id, instruction: row.hash, left: run.id });
      return el(`a.tag.${outcome}`, { href, title, "aria-label": title, tabindex: -1 }, glyph);
    });
    const name = instructionLink({ ...instructions.get(row.hash), ...(row.id && { id: row.id }) }, link({ result: result.id, instruction: row.hash }));
    return [name, el("span.runs", null, runs), ...measures.map((measure) => figure(row[measure]))];
  });
  const columns = [["Instruction", true], ["Runs", true], ...measures.map((measure) => [capitalised(measure)])];
  const order = held.length < all.length ? `The ${held.length} with text in this report come first, from the worst.` : "The worst come first.";
  const key = `${order} A run is won (✓), lost (✗), failed (!) or unfinished (…), or shows its score. Performance is the mean score. `
    + (hasSpread ? "Aptitude is what the best runs reach (the 90th percentile), and unreliability is how far the worst fall below that (to the 10th)." : "");
  const title = heading(asked.axis ? `${titleOf(result)} · ${asked.axis}` : titleOf(result));
  const facts = isNarrowed || asked.axis ? factsOfSome(all) : factsOf(result);
  return el("section.result", null, title, el("dl.facts", null, facts), el("p.basis", null, result.caption),
    el("p.note", null, key), table("Instructions", columns, rows), pager);
}

const fact = (name, ...value) => el("div", null, el("dt", null, name), el("dd", null, value));

// The result's own figures are those of all its instructions.
function factsOfSome(rows) {
  return [fact("Performance", figure(performanceOf(rows))), fact("Instructions", nScored(rows).toLocaleString("en"))];
}

function factsOf(result) {
  return [
    fact("Performance", figure(result.performance), el("small", null, result.interval && ` ${result.interval}`)),
    result.aptitude !== null && [fact("Aptitude", figure(result.aptitude)), fact("Unreliability", figure(result.unreliability))],
    result.k > 1 && result.pass_k !== null && fact(`pass^${result.k}: all ${result.k} runs win`, figure(result.pass_k)),
    fact("Instructions", result.n_instructions.toLocaleString("en")),
  ];
}
