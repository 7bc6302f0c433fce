// What `lostconv blame` found when it played a lost conversation again.
"use strict";

const CAUSES = {
  reply: { name: "One reply", meaning: "With a neutral reply in its place, the model wins more often." },
  user: { name: "The simulated user", meaning: "Given everything at once, the model does better on the shards than on what the user really said." },
  beyond_model: { name: "Beyond the model", meaning: "It does not win even with everything given in one turn." },
  chance: { name: "Chance", meaning: "Played again with nothing changed, the conversation is often won." },
  unclear: { name: "Unclear", meaning: "The replays point to no one cause." },
};
const REPLAY_OUTCOMES = { decisive: "That is decisive.", no_large_gain: "That is no large gain.", undecided: "That does not settle it." };
const AT_ONCE = { said: "what the user said", concat: "the shards", full: "the original question" };

const wonOf = ([performance, nReplays]) => `${Math.round(((performance ?? 0) * nReplays) / 100)} of ${nReplays}`;

function blameView({ transcript: { blame }, linkTo }) {
  if (!blame) return null;
  const reason = blame.reason && ` Why: ${blame.reason.replace(/\.?$/, ".")}`; // it may open with a model's name
  if (!blame.cause) return el("div.blame", null, el("p", null, el("strong", null, `Blame gave it no cause (${spaced(blame.status)}).`), reason));
  const { name, meaning } = CAUSES[blame.cause];
  const cause = blame.turn ? el("a", { href: linkTo(blame.turn) }, `the reply at turn ${blame.turn}`) : name.toLowerCase();
  const atOnce = Object.entries(AT_ONCE).filter(([kind]) => blame[kind][1]).map(([kind, words]) => `${wonOf(blame[kind])} on ${words}`);
  return el("div.blame", null, el("p", null, el("strong", null, "Cause of the loss: ", cause, "."), ` ${meaning}`, reason),
    atOnce.length > 0 && el("p", null, `Replays won in one turn: ${atOnce.join(", ")}.`));
}

function replaysView(blame, turn) {
  const tried = blame?.tried?.find((each) => each.turn === turn);
  if (!tried) return null;
  const kept = tried.control[1] ? `, and ${wonOf(tried.control)} with this reply kept` : "";
  return el(tried.outcome === "decisive" ? "p.blame" : "p.note", null,
    `Played again from here, it won ${wonOf(tried.edited)} with a neutral reply in place of this one${kept}. ${REPLAY_OUTCOMES[tried.outcome]}`);
}
