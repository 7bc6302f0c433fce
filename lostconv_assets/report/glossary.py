"""What the report's terms mean. A page explains each where it first uses it."""

from collections.abc import Iterable, Mapping

from lostconv_assets.report.blocks import Terms

MEASURES = {
    "Performance": "The mean score, from 0 to 100.",
    "Aptitude": "How well the model does at its best: the 90th percentile of an instruction's runs.",
    "Unreliability": "How far its best and worst runs of one instruction lie apart: the 90th percentile "
    "minus the 10th. Lower is steadier.",
    "pass^k": "The chance, from 0 to 100, that k runs of an instruction all pass.",
    "Shard": "One piece of an instruction: its goal, or one fact.",
    "Attempt": "A reply that gives an answer, as opposed to one that asks or discusses.",
    "Clarity": "The percentage of the facts that the user has made definite so far.",
    "Uncertainty": "The percentage of the facts that the user has not decided on at the start.",
    "Baseline": "The evaluation that you pinned, which each night is compared with.",
    "Agreement": "The percentage of verdicts on which the judge and the other rater say the same.",
    "Kappa": "Cohen's kappa: agreement beyond chance. It is 1 if they always agree, and 0 at chance.",
}
SETTINGS = {
    "full": "The whole instruction, in one message.",
    "concat": "The pieces of the instruction, or shards, as a list in one message.",
    "sharded": "One piece of the instruction, or shard, in each turn.",
    "shuffle-concat": "As CONCAT, with the facts in another order.",
    "recap": "As SHARDED, with one more turn that lists every shard.",
    "snowball": "As SHARDED, but each turn first repeats all the earlier ones.",
    "shuffled": "As SHARDED, with the facts in another order.",
    "constraints-first": "As SHARDED, but the goal comes last.",
    "vague-start": "As SHARDED, but it opens with no clear request.",
    "correction": "As SHARDED, but the user gives a wrong value and corrects it later.",
    "wrong-turn": "As SHARDED, with a wrong answer planted in the history as the model's own.",
    "fixed": "A written conversation, of which only the last reply is the model's.",
} | {f"sharded-{n}": f"As SHARDED, with the shards merged into {n} turns." for n in range(2, 10)}
REMEDIES = {
    "user-turns-only": "Sends the user's messages joined into one, without the model's own replies.",
    "restate": "At each turn, has a model rewrite the dialogue as one full request, and sends that.",
    "restart": "Starts afresh from a restated request when a new message conflicts with an earlier answer.",
    "ask-first": "Adds a system prompt that tells the model to ask before it answers.",
    "memory": "Sends a short rolling summary and the new message, in place of the dialogue.",
    "reset": "When a model finds an error in the work so far, keeps only the request and the right parts.",
}
VERDICTS = {
    "regressed": "It is worse than the baseline: the whole interval of the change is below 0.",
    "improved": "It is better: the whole interval is above 0.",
    "no change": "The interval includes 0, and is narrow enough to rule out a change that matters.",
    "undecided": "The interval includes 0, but is too wide to rule out a change. This is not a pass.",
    "no verdict": "The sample could not be finished, as when an endpoint is down or the budget is spent.",
}


def measures(*names: str) -> Terms:
    return Terms({name: MEASURES[name] for name in names})


def settings(names: Iterable[str]) -> Terms:
    found = _among(SETTINGS, names, "A setting from a plugin or an imported log.")
    return Terms({name.upper(): meaning for name, meaning in found.items()})


def remedies(names: Iterable[str | None]) -> Terms:
    return Terms(_among(REMEDIES, filter(None, names), "A remedy from a plugin."))


def _among(known: Mapping[str, str], names: Iterable[str], otherwise: str) -> dict[str, str]:
    asked = set(names)
    ours = {name: meaning for name, meaning in known.items() if name in asked}
    return ours | dict.fromkeys(sorted(asked - ours.keys()), otherwise)
