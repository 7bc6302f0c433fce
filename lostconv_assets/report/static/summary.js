// The head of a run: how it ended, in words.
"use strict";

const END_REASONS = {
  solved: "Ended on a right answer", out_of_shards: "Ended with every shard given", turn_limit: "Ended at the limit on turns",
};
const verdictOn = (turn) => (turn.score === null ? "is not scored" : turn.score >= 100 ? "is right" : turn.score ? `scores ${score(turn.score)}` : "is wrong");
const attemptsOf = (transcript) => transcript.turns.filter((turn) => turn.isAttempt && turn.isCounted);

function sideHeader(side, fault, chooser) {
  const { run, role, transcript } = side;
  const { setting, remedy, persona, grading_id: grading } = run.result;
  const title = `${capitalised(outcomeText(run))} in ${setting.toUpperCase()}${remedy ? ` with ${remedy}` : ""}`;
  const notes = transcript && [
    el("p.story", null, storyOf(side), fault && [" ", el("a", { href: side.linkTo(fault.turn.turn) }, `First ${fault.name} at turn ${fault.turn.turn}`), "."]),
    transcript.error && el("p.note", null, transcript.error),
    blameView(side),
    el("p.note", null,
      transcript.endReason && `${END_REASONS[transcript.endReason] ?? `Ended: ${spaced(transcript.endReason)}`} · `,
      transcript.loggedScore !== null && `The log scores it ${score(transcript.loggedScore)} · `, el("code", null, run.id)),
    transcript.grading !== grading &&
      el("p.note", null, "It has been graded again since. The labels and scores below are the latest, and may differ from the figure."),
  ];
  return el("header", null, role && el("p.role", null, role),
    el("h2", null, title, persona && [" ", tag(`persona: ${persona}`)]), chooser, notes);
}

function storyOf({ run, transcript }) {
  const attempts = attemptsOf(transcript);
  const last = attempts.at(-1);
  const isImported = run.result.origin === "imported";
  if (transcript.endReason === "not_evaluated") return "The imported log holds no answer that could be scored, so this run has no score.";
  if (transcript.score === null) return "This run has no score, and the scores' means leave it out.";
  if (transcript.turns.some((turn) => turn.tools)) return storyOfCalls(transcript);
  if (!last) return "It never attempted an answer, so it scores 0.";
  if (last.answer === null && !last.score) {
    const what = isImported ? "The imported log holds no answer for" : "No answer could be found in";
    return `${what} its last attempt, at turn ${last.turn}, so it scores 0.`;
  }
  const nWrong = attempts.filter((turn) => turn.score === 0).length;
  if (last.score >= 100 && nWrong) return `It is right at turn ${last.turn}, after ${counted(nWrong, "wrong answer")}.`;
  const which = attempts.length > 1 ? `The last of its ${attempts.length} answers` : "Its only answer";
  const first = attempts.find((turn) => turn.answer === last.answer);
  return `${which}, at turn ${last.turn}, ${verdictOn(last)}.`
    + (first === last || last.score ? "" : ` It had given the same one at turn ${first.turn}.`);
}

function storyOfCalls(transcript) {
  const calls = transcript.turns.flatMap((turn) => turn.tools?.calls ?? []);
  const nWrong = calls.filter((call) => kindOf(call) === "lost").length;
  const nEarly = calls.filter((call) => call.outcome === "premature").length;
  const made = calls.length ? `It made ${counted(calls.length, "call")}, and got ${nWrong || "none"} wrong.` : "It never called a tool.";
  const early = nEarly ? " It acted too early, before the user had given what the call needed." : "";
  return made + early + (transcript.missing ? ` It never made ${counted(transcript.missing.length, "expected call")}.` : "");
}

// A run's first mistake. An early wrong answer explains nothing if the run then won, or if the other run has it too.
function faultOf(side, other) {
  const firstOf = (each) => each?.transcript?.turns.find((turn) =>
    turn.isCounted && (turn.tools ? hasWrongCall(turn) : turn.isAttempt && turn.score === 0));
  const turn = firstOf(side);
  if (!turn) return null;
  if (turn.tools) return { turn, name: "wrong call" };
  const explainsNothing = outcomeOf(side.run) === "won" || firstOf(other)?.turn === turn.turn || attemptsOf(side.transcript).length < 2;
  return explainsNothing ? null : { turn, name: "wrong answer" };
}
