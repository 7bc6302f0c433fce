// Where two runs of one instruction part: the first turn at which they differ, and the turn that settles their scores.
"use strict";

const LONGEST_QUOTED = 60;
const WITHOUT_AN_ANSWER = {
  clarification: "asks a question", interrogation: "asks several questions", discussion: "discusses the task",
  hedge: "hedges", refusal: "refuses", missing: "says nothing",
};

const playedTurns = ({ transcript }) => transcript.turns.filter((turn) => turn.isCounted || turn.isPlanted);
const scoredCalls = (turn) => turn.tools.calls.filter((call) => kindOf(call) !== "harmless");
const isShort = (answer) => answer !== null && answer.length <= LONGEST_QUOTED && !answer.includes("\n");

// What a turn comes to. Two wrong numbers are two courses, but two wrong programs always differ in some way.
function courseOf(turn) {
  if (turn.tools) return [turn.shard, scoredCalls(turn).map((call) => [call.name, call.outcome])];
  return [turn.shard, turn.isAttempt, turn.score, turn.score === 0 && gistOf(turn.answer)];
}

// Of a number or a single word, however it is written. Null for any other answer.
function gistOf(answer) {
  if (!isShort(answer) || !/^\S+$/.test(answer)) return null;
  const bare = answer.toLowerCase().replace(/[$,]|[.;]$/g, "");
  return Number.isFinite(Number(bare)) ? Number(bare) : bare;
}

// Tried in order. Two sampled runs differ in wording from the first reply, so that comes last.
const DIFFERENCES = [
  { of: courseOf },
  { of: (turn) => [turn.answer, turn.tools?.calls], only: "only in the answers that they give" },
  { of: (turn) => [turn.user, turn.reply], only: "only in wording" },
];

// Null unless there are two transcripts. `steps` is empty if they are the same throughout.
function partingOf(sides) {
  if (sides.length < 2 || !sides.every((side) => side.transcript?.turns.length)) return null;
  const runs = sides.map(playedTurns);
  const numbers = Array.from({ length: Math.max(...runs.map((turns) => turns.length)) }, (_, at) => at + 1);
  if (sides[0].run.result.setting !== sides[1].run.result.setting && runs[0][0]?.user !== runs[1][0]?.user) {
    return { steps: [{ turn: 1, mark: "they part here", title: "They part at turn 1, in how the instruction arrives", tell: deliveryOf }] };
  }
  for (const { of, only } of DIFFERENCES) {
    const key = (turn) => turn && JSON.stringify(of(turn));
    const turn = numbers.find((number) => key(runs[0][number - 1]) !== key(runs[1][number - 1]));
    if (!turn) continue;
    const step = (number, mark, title) => ({ turn: number, mark, title, tell: (turns) => moveAt(number, turns, runs) });
    const settled = settlingTurn(sides, runs, numbers);
    return {
      steps: [
        step(turn, "they part here", `They part at turn ${turn}${only ? `, ${only}` : ""}`),
        settled > turn && step(settled, "the scores part here", `Their scores part for good at turn ${settled}`),
      ].filter(Boolean),
    };
  }
  return { steps: [] };
}

// The turn from which the better run stays ahead, going by each run's latest scored attempt.
function settlingTurn(sides, runs, numbers) {
  const [left, right] = sides.map((side) => side.transcript.score);
  if (left === null || right === null || left === right) return null;
  const standing = (turns, number) => turns.findLast((turn) => turn.turn <= number && turn.score !== null)?.score ?? 0;
  const isAhead = (number) => (standing(runs[0], number) - standing(runs[1], number)) * (left - right) > 0;
  const turn = (numbers.findLast((number) => !isAhead(number)) ?? 0) + 1;
  return turn <= numbers.length ? turn : null;
}

function moveAt(number, turns, runs) {
  const turn = turns[number - 1];
  if (!turn) return turns.length ? `has ended, at turn ${turns.length}` : "has no turn that counts";
  const isGivenOther = runs.some((other) => other[number - 1] && other[number - 1].shard !== turn.shard);
  return (isGivenOther ? `is given ${turn.shard === null ? "no new shard" : `shard ${turn.shard}`}, and ` : "") + moveOf(turn);
}

function deliveryOf(turns) {
  const last = turns.findLast((turn) => turn.tools && hasWrongCall(turn)) ?? turns.findLast((turn) => turn.isAttempt);
  if (turns.length === 1) return `is given one message, and ${moveOf(turns[0])}`;
  return `is given ${turns.length} messages, and ${last ? `at turn ${last.turn} ${moveOf(last)}` : "never attempts an answer"}`;
}

function moveOf(turn) {
  if (turn.isPlanted) return "has a planted reply";
  if (turn.tools) {
    const calls = scoredCalls(turn).map((call) => `${call.name} (${callOutcome(call)})`);
    return calls.length ? `calls ${[...new Set(calls)].join(", ")}` : "makes no call that is scored";
  }
  if (!turn.isAttempt && turn.label === "answer_attempt") return "makes an attempt that could not be scored";
  if (!turn.isAttempt) return WITHOUT_AN_ANSWER[turn.label] ? `${WITHOUT_AN_ANSWER[turn.label]}, with no answer` : "gives no answer";
  if (turn.answer === null) return "makes an attempt that holds no answer";
  return isShort(turn.answer) ? `answers “${turn.answer}”, which ${verdictOn(turn)}` : `gives an answer that ${verdictOn(turn)}`;
}

function partingView({ steps }, sides) {
  const group = (title, lines) => el("div", null, el("h2", null, title), el("ul", null, lines.map((line) => el("li", null, line))));
  const stepView = ({ turn, title, tell }) => group(title, sides.map((side) => {
    const turns = playedTurns(side);
    return [el("a", { href: side.linkTo(Math.max(1, Math.min(turn, turns.length))) }, side.name), ` ${tell(turns)}.`];
  }));
  const criteria = differingCriteria(sides);
  const same = sides[0].run.id === sides[1].run.id ? "Both sides show the same run." : "These two runs are the same, word for word.";
  return el("section.parting-summary", { "aria-label": "Where they part" },
    steps.length ? steps.map(stepView) : el("p", null, same),
    criteria.length > 0 && group("Their last answers differ on these criteria", criteria));
}

function differingCriteria(sides) {
  const [left, right] = sides.map((side) => attemptsOf(side.transcript).at(-1)?.criteria ?? []);
  return left.flatMap(([verdict, criterion]) => {
    const [other] = right.find(([, each]) => each === criterion) ?? [verdict];
    return other === verdict ? [] : [`“${criterion}” ${sides[0].name}: ${verdict}. ${sides[1].name}: ${other}.`];
  });
}
