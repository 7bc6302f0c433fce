// One turn of a run.
"use strict";

const ENDINGS = {
  length: "cut off at the token limit", content_filter: "stopped by a content filter", context_overflow: "out of context",
  tool_limit: "stopped at the limit on rounds of calls",
  session_lost: "its session broke after this turn",
};

function turnView(turn, side, { parting, fault, sought }) {
  const { transcript, run } = side;
  const isConfirmation = transcript.turns[turn.turn - 2]?.tools?.awaitsConfirmation;
  const userTags = [turn.shard !== null && `shard ${turn.shard}`, isConfirmation && "confirmation", turn.twist,
    ...(turn.flags ?? []).map((flag) => `audit: ${flag}`), turn.fallback && `fell back: ${turn.fallback}`];
  const replyTags = [turn.isPlanted ? "planted, not the model's" : (turn.label ?? "not labelled"), ENDINGS[turn.finish]];
  const tags = (texts) => texts.filter(Boolean).map((text) => tag(spaced(text)));
  const aside = (title, text, pattern) =>
    text && el("details", { open: Boolean(pattern?.test(text)) }, el("summary", null, title), said(text, null, pattern));
  const sent = turn.sent && JSON.parse(turn.sent).map(messageText).join("\n\n");
  const isLastCounted = turn === transcript.turns.findLast((each) => each.isCounted);
  const marks = parting?.steps.filter((step) => step.turn === turn.turn) ?? [];
  const isDecisive = transcript.blame?.turn === turn.turn;
  return el(`article.turn${marks.length ? ".parts" : ""}${isDecisive ? ".decisive" : ""}`, { id: `${side.place}-${turn.turn}`, tabindex: -1 },
    el("h3", null, el("a", { href: side.linkTo(turn.turn) }, `Turn ${turn.turn}`),
      marks.map((step) => tag(step.mark, "parting")),
      isDecisive && tag("decisive: this reply lost the conversation", "blamed"),
      turn === fault?.turn && tag(`first ${fault.name}`, "lost"),
      !turn.isCounted && !turn.isPlanted && tag("after the end, not counted")),
    el("p.speaker", null, "User", tags(userTags)), said(turn.user ?? "", "user", sought),
    aside("What the remedy sent in its place", sent),
    el("p.speaker", null, "Model", tags(replyTags)), aside("Thinking", turn.thinking, sought), turn.tools && stepsView(turn.tools, sought),
    replyView(turn.reply || "(nothing)", turn.answer, sought),
    isLastCounted && transcript.missing && missingView(transcript.missing),
    turn.isAttempt && verdictView(turn, run.result), replaysView(transcript.blame, turn.turn));
}

function verdictView(turn, result) {
  const outcome = turn.score === null ? "unscored" : outcomeOf(turn);
  const verdict = tag(turn.score === null ? "not scored" : `score ${score(turn.score)}`, outcome);
  const differs = turn.loggedScore !== null && score(turn.loggedScore) !== score(turn.score ?? -1);
  const isWhole = turn.answer === turn.reply?.trim();
  const none = result.origin === "imported" ? "The imported log holds no answer here" : "No answer found";
  const what = turn.tools ? "The calls up to here" : turn.answer === null ? none : isWhole ? "The whole reply is the answer" : "Extracted answer";
  return el(`div.verdict.is-${outcome}`, null,
    el("p", null, what, verdict, differs && tag(`logged ${score(turn.loggedScore)}`)),
    turn.answer !== null && !isWhole && said(turn.answer, "answer"),
    turn.criteria && el("ul.criteria", { "aria-label": "What the judge found" }, turn.criteria.map(criterionView)));
}

function criterionView([verdict, criterion, reason]) {
  const kind = { met: "won", "partly met": "partial", "not met": "lost" }[verdict];
  return el("li", null, tag(verdict, kind),
    el("div", { dir: "auto" }, el("p", null, criterion), reason && el("p.reason", null, reason)));
}
