"""What `lostconv blame` found: the cause of each lost conversation."""

from collections.abc import Iterator

from lostconv_assets.report.blocks import (
    Answer,
    Block,
    Cell,
    Column,
    Empty,
    Note,
    Page,
    Section,
    Table,
    Terms,
)
from lostconv_assets.report.columns import TASK, count, figure, linked_words, words
from lostconv_assets.report.links import to_conversation
from lostconv_assets.report.source import SUBJECT_KEY, Source, key_of, results_of
from lostconv_assets.report.wording import MISSING, counted, file_name, joined, provenance, set_name
from lostconv_assets.store.tables import Row

LEDE = (
    "Blame plays a lost conversation again, with one of the model's replies replaced by a neutral one. If "
    "the model then wins clearly more often, that reply lost the conversation, and its turn is the "
    "decisive one."
)
CAUSES = {
    "reply": ("A reply", "With one of its own replies replaced, the model wins more often."),
    "user": ("The simulated user", "The model does better on the shards than on what the user really said."),
    "beyond_model": ("Beyond the model", "It never wins, even when it is given everything in one turn."),
    "chance": ("Chance", "Played again with no edit, the conversation is often won."),
    "unclear": ("Unclear", "The replays show none of these, or ran out first."),
}
WITHOUT_A_CAUSE = {
    "n_failed": "failed",
    "n_unfinished": "unfinished",
    "n_left_out": "cannot be played again",
    "n_not_tried": "not tried",
}
SHARES = "select * from blame_shares order by n_with_cause desc, model, evaluation_id, instruction_set"
FINDINGS = """
    select
        conversation_id, coalesce(graded.instruction_id, instruction_hash) as instruction_id, graded.task,
        repetition, causes.status, cause, decisive_turn, reason,
        control_performance, n_control, edited_performance, n_edited
    from blame_causes as causes
    semi join (from evaluations where evaluation_id = $evaluation) using (condition_id, grading_id)
    join graded_conversations as graded using (conversation_id, grading_id)
    left join (from blame where is_decisive) using (conversation_id, grading_id)
    where instruction_set = $set and score < 100
    order by decisive_turn is null, cause, graded.task, instruction_id, repetition"""


def pages(source: Source) -> Iterator[Page]:
    names = {key_of(each, SUBJECT_KEY): each["name"] for each in source.subjects}
    sections, answers = [], []
    for shares in source.rows(SHARES):
        subject = source.evaluations[key_of(shares, SUBJECT_KEY)]
        name = names.get(key_of(shares, SUBJECT_KEY)) or results_of([subject], "sharded")[0]["name"]
        rows = source.rows(
            FINDINGS, {"evaluation": shares["evaluation_id"], "set": shares["instruction_set"]}
        )
        anchor = f"blame-{subject['subject_id'][:8]}"
        answers.append(_answer(name, shares, rows, anchor))
        sections.append(Section(anchor, name, "", [*_blocks(subject | {"name": name}, shares, rows)]))
    empty = Empty("No lost conversation has been played again.", "lostconv blame MODEL --limit 20")
    sections = sections or [Section("blame", "", "", [empty])]
    yield Page("blame.html", "What lost each conversation?", LEDE, sections, answers)


def _answer(name: str, shares: Row, rows: list[Row], anchor: str) -> Answer:
    counts = {cause: sum(row["cause"] == cause for row in rows) for cause in CAUSES}
    most, n_known = max(counts.values()), shares["n_with_cause"]
    if not n_known:
        return Answer(f"No lost conversation of {name} has a cause yet.", _rest(shares))
    leaders = [f'"{CAUSES[cause][0].lower()}"' for cause, n in counts.items() if n == most]
    lead, each = ("cause is", "") if len(leaders) == 1 else ("causes are", " each")
    claim = (
        f"For {name}, the commonest {lead} {joined(leaders, len(CAUSES))}: {most:,} of "
        f"{counted(n_known, 'lost conversation')}{each}."
    )
    return Answer(claim, _rest(shares), "none", f"#{anchor}", "See the conversations")


def _rest(shares: Row) -> str:
    parts = [f"{shares[key]:,} {state}" for key, state in WITHOUT_A_CAUSE.items() if shares[key]]
    if not parts:
        return "Those are all that it lost in SHARDED."
    return (
        f"It lost {shares['n_lost']:,} in all. Without a cause, and so not in the shares: {', '.join(parts)}."
    )


def _blocks(subject: Row, shares: Row, rows: list[Row]) -> Iterator[Block]:
    about = subject["name"], set_name(subject)
    basis = f"Model: {subject['name']}. {provenance(results_of([subject], 'sharded'))}"
    yield Terms(dict(CAUSES.values()))
    yield Table(
        file_name("blame-shares", *about),
        "The share of each cause",
        f"Of the {counted(shares['n_with_cause'], 'lost conversation')} with a cause. {_rest(shares)} "
        f"{basis}",
        [words("Cause", "name"), count("Conversations", "n_conversations"), figure("Share", "share", ".0%")],
        [
            {
                "name": label,
                "cause": cause,
                "n_conversations": sum(row["cause"] == cause for row in rows),
                "share": shares[f"{cause}_share"],
            }
            for cause, (label, _) in CAUSES.items()
        ],
    )
    if shares["n_unfinished"]:
        yield Note(
            "Some causes take fewer replays than others, so the unfinished ones may change the shares."
        )
    yield Table(
        file_name("blame-conversations", *about),
        "The lost conversations",
        "Choose one to read it, with its decisive turn marked. Replays stop once they decide, so the gain "
        f"from replacing a reply tends to be overstated. {basis}",
        [
            linked_words(
                "Instruction", "instruction_id", lambda row: to_conversation(row["conversation_id"])
            ),
            TASK,
            Column("Cause", _cause, is_text=True),
            _won("Reply kept", "control"),
            _won("Reply replaced", "edited"),
            count("Run", "repetition"),
        ],
        rows,
    )


def _cause(row: Row) -> Cell:
    label = CAUSES[row["cause"]][0] if row["cause"] else f"None: {row['status'].replace('_', ' ')}"
    turn = f", at turn {row['decisive_turn']}" if row["decisive_turn"] else ""
    return Cell(label + turn, row["reason"] or "")


def _won(heading: str, kind: str) -> Column:
    def show(row: Row) -> Cell:
        if not (n_replays := row[f"n_{kind}"]):
            return Cell(MISSING)
        return Cell(f"{row[f'{kind}_performance'] * n_replays / 100:.0f} of {n_replays}")

    return Column(heading, show, group="Replays won")
