"""One worked case, with each analysis calculated again in plain Python."""

import random
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import pairwise, takewhile
from statistics import fmean, median, quantiles

import duckdb
import pytest

from lostconv_assets.home import Home, bundled
from lostconv_assets.store.models import sql_project
from lostconv_assets.store.warehouse import publish
from lostconv_assets.tasks.summary.bullets import read_bullets
from tests.support.stored_dialogues import ATTEMPT, Said, attempts_in, score_of, store_dialogues, store_shards
from tests.support.stored_results import read, store_results

ANALYSES = sorted(path.stem for path in (bundled("sql") / "analyses").glob("*.sql"))
N_SHARDS = {"a": 5, "b": 8, "c": 3}
QUESTIONS = ("clarification", "interrogation")


def play(seed, n_shards):
    dice, dialogue = random.Random(seed), []
    while len(dialogue) < n_shards and score_of(dialogue) < 100:
        label = dice.choice([ATTEMPT, ATTEMPT, "discussion", *QUESTIONS])
        answer = " ".join(dice.choices(["sum", "Sum", "été", "2.5", "x_1"], k=dice.randint(1, 3)))
        dialogue.append(Said(label, answer, dice.choice([0, 0, 40, 100]), "é" * dice.randint(1, 30)))
    return dialogue


RUNS = {
    name: [play(f"{name}{run}", N_SHARDS[name]) for run in range(n_runs)]
    for name, n_runs in {"a": 10, "b": 22, "c": 4}.items()
}
DIALOGUES = [dialogue for runs in RUNS.values() for dialogue in runs]
FULL = {"a": [100] * 8 + [0, 40], "b": [100, 0], "c": [100, 100, 40, 100]}
DOCUMENTS = [[4, 7], [9, 4], [10, 11]]
SUMMARIES = [
    "- Cars [4][4], in [2020 or so]\n- More [Doc 7, 9]",
    "- Cars [4, 9]\n- Vans [9] [1-9999]",
    "- Cars \\[9-11\\]\n- Vans \u30107\u3011 and [55; 4]",
]
# Each attempt, with the values that it holds and those of them that are assumed.
VALUES = {
    "math": [
        (
            "She buys four boxes",
            "In 7 days. Assume 6 a box, so 4 * 6 = **24**, and 1 more. Add 9",
            "25",
            3,
            1,
        ),
        (
            "Each has 1,200; 25% break, and she has 2.5 million",
            "Suppose 24, 0.25, 1200 or 2,500,000; so 17\nTypically $3.50 a box",
            "17",
            5,
            1,
        ),
    ],
    "database": [
        ("Old singers", "", "select T2.a from s T2 where age > 40 and land = 'France' limit 1", 2, 2),
        ("From FRANCE, over 40", "", "select a from s where age > 40 and land like '%france%'", 2, 0),
    ],
    "actions": [
        (
            "Plot 100,200 at 5 percent",
            "",
            'plot(data=[100,200], rate=0.05, at={"city": "Area 51"}, n=8)',
            5,
            2,
        ),
        ("No more", "", None, 0, 0),
        ("Use 8 and area 51", "", "It's plot(n=8, at='Area 51'), isn't it", 2, 0),
    ],
}


@pytest.fixture(scope="module")
def worked(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("worked"))
    shards = {name: [[]] * n_shards for name, n_shards in N_SHARDS.items()}
    store_shards(home, shards, "code")
    store_shards(home, shards, "code", "twin")
    store_results(home, FULL, task="code")
    store_dialogues(home, RUNS, task="code", sets=["set", "twin"])
    # A later grading of the same conversations, which leaves their first replies unlabelled.
    regraded = {
        name: [[run[0]._replace(label=None), *run[1:]] for run in runs] for name, runs in RUNS.items()
    }
    store_dialogues(home, regraded, task="code", sets=["set", "twin"], gradings=["g", "deciding"])
    store_dialogues(home, {"b": [[Said(answer="x")]], "gone": [[Said()]]}, task="code", setting="sharded-2")
    store_shards(home, {"a": DOCUMENTS}, "summary")
    store_dialogues(home, {"a": [[Said(reply=reply) for reply in SUMMARIES]]}, task="summary")
    for task, tries in VALUES.items():
        dialogue = [Said(ATTEMPT, answer, 0, reply, user) for user, reply, answer, _, _ in tries]
        store_dialogues(home, {"a": [dialogue, [Said(answer="1", score=100)]]}, task=task)
    store_dialogues(home, {"a": [[Said("hedge", reply="Assume 5", user="9" * 400 + "%")]]}, model="silent")
    store_dialogues(home, {"a": [[Said(None), Said(answer="3")]]}, model="unlabelled")
    publish(home)
    return home


def figures(home, table, columns, task="code"):
    where = f"condition_id = 'm/{task}/sharded' and grading_id = 'g-{task}' and instruction_set = 'set'"
    return read(home, f"select {columns} from {table} where {where} order by all")


def close(rows):
    return [pytest.approx(row) for row in rows]


def mean(values):
    values = list(values)
    return fmean(values) if values else None


def test_premature_attempts(worked):
    scores = defaultdict(list)
    for name, runs in RUNS.items():
        for run in runs:
            progress = [Fraction(turn, N_SHARDS[name]) for turn, _ in attempts_in(run)]
            fifth = 1 + sum(progress[0] > Fraction(n, 5) for n in range(1, 5)) if progress else None
            scores[fifth].append(score_of(run))
    assert figures(
        worked, "premature_attempts", "fifth, n_conversations, performance, n_without_attempt"
    ) == (close((n, len(scores[n]), mean(scores[n]), len(scores[None])) for n in range(1, 6)))


def test_merged_shards_count_as_played_and_a_lost_instruction_is_counted(worked):
    query = "select fifth, n_without_instruction from premature_attempts where setting = 'sharded-2'"
    assert read(worked, f"{query} and n_conversations > 0") == [(3, 1)]


def test_answer_bloat(worked):
    by_number = defaultdict(list)
    for dialogue in DIALOGUES:
        for number, (_, said) in enumerate(attempts_in(dialogue), 1):
            by_number[number].append(said)
    assert figures(
        worked, "answer_bloat", "attempt_number, n_answers, answer_chars, correct_answer_chars"
    ) == (
        close(
            (
                n,
                len(all_),
                mean(len(s.answer) for s in all_),
                mean(len(s.answer) for s in all_ if s.score == 100),
            )
            for n, all_ in sorted(by_number.items())
        )
    )


def test_lost_middle_turns(worked):
    expected = []
    for turn, summary in enumerate(SUMMARIES, 1):
        cited = [document for bullet in read_bullets(summary) for document in bullet.citations]
        shown = Counter(next((n for n in range(1, turn + 1) if d in DOCUMENTS[n - 1]), 0) for d in cited)
        expected += [(turn, first, n, 100 * n / len(cited)) for first, n in sorted(shown.items())]
    columns = "turn, coalesce(shown_turn, 0), n_citations, citation_percent"
    assert figures(worked, "lost_middle_turns", columns, "summary") == close(expected)


def test_verbosity(worked):
    def chars(run):
        return fmean(len(said.reply) for said in run)

    bounds = {"a": [0, 2, 4, 6, 8, 10], "b": [0, 5, 10, 14, 18, 22]}
    expected = []
    for n in range(1, 6):
        fifths = [sorted(RUNS[name], key=chars)[at[n - 1] : at[n]] for name, at in bounds.items()]
        expected.append(
            (n, 2, 1, *(mean(mean(map(of, runs)) for runs in fifths) for of in (chars, score_of)))
        )
    columns = "fifth, n_instructions, n_instructions_left_out, reply_chars, performance"
    assert figures(worked, "verbosity", columns) == close(expected)


def test_asking_before_answering(worked):
    def asks(run):
        return any(said.label in QUESTIONS for said in takewhile(lambda said: said.label != ATTEMPT, run))

    expected = (
        100 * mean(map(asks, DIALOGUES)),
        100 * mean(run[0].label == ATTEMPT for run in DIALOGUES),
        mean(score_of(run) for run in DIALOGUES if asks(run)),
        mean(score_of(run) for run in DIALOGUES if not asks(run)),
    )
    columns = "asking_percent, at_once_percent, asking_performance, other_performance"
    assert figures(worked, "asking_before_answering", columns) == close([expected])


@pytest.mark.parametrize("task", VALUES)
def test_assumptions(worked, task):
    held, assumed = [each[3] for each in VALUES[task]] + [0], [each[4] for each in VALUES[task]] + [0]
    columns = (
        "n_attempts, n_values, n_assumed_values, assuming_percent, assuming_performance, other_performance"
    )
    assert figures(worked, "assumptions", columns, task) == close(
        [(len(held), sum(held), sum(assumed), 100 * mean(map(bool, assumed)), 0, 100)]
    )


def test_a_reply_that_is_no_attempt_assumes_nothing(worked):
    query = "select n_attempts, n_values, assuming_percent from assumptions where model = 'silent'"
    assert read(worked, query) == [(0, 0, None)]


def test_reliance_on_attempts(worked):
    def survival(pair):
        old, new = (set(said.answer.lower().split()) for said in pair)
        return 100 * len(old & new) / len(old)

    pairs = [pair for run in DIALOGUES for pair in pairwise(said for _, said in attempts_in(run))]
    expected = (
        len(pairs),
        mean(map(survival, pairs)),
        mean(survival(pair) for pair in pairs if pair[1].score == 100),
        mean(survival(pair) for pair in pairs if pair[1].score < 100),
        100 * mean(old.answer == new.answer for old, new in pairs),
    )
    assert figures(worked, "reliance_on_attempts", "n_pairs, columns('_percent')") == close([expected])


def test_reply_lengths(worked):
    sizes = [len(said.reply) for run in DIALOGUES for said in run]
    assert figures(
        worked, "reply_lengths", "n_replies, mean_chars, median_chars, first_reply_chars"
    ) == close([(len(sizes), mean(sizes), median(sizes), mean(len(run[0].reply) for run in DIALOGUES))])


def test_drop_split_cuts_each_instruction_to_equal_runs(worked):
    def metrics(scores):
        low, *_, high = quantiles(scores, n=10, method="inclusive")
        return fmean(scores), high, high - low

    first_runs = [[*map(score_of, RUNS[name][: len(FULL[name])])] for name in FULL]  # b has 22, and 2 in FULL
    full = [mean(each) for each in zip(*map(metrics, FULL.values()), strict=True)]
    sharded = [mean(each) for each in zip(*map(metrics, first_runs), strict=True)]
    drops = (full[0] - sharded[0], full[1] - sharded[1], (sharded[1] - sharded[0]) - (full[1] - full[0]))
    changes = [100 * (after / before - 1) for before, after in zip(full, sharded, strict=True)]
    query = """select n_instructions, n_instructions_left_out, columns('drop|_percent') from drop_split
        where (evaluation_id, instruction_set, task, setting) = ('m/g', 'set', 'code', 'sharded')"""
    assert read(worked, query) == close([(3, 0, *drops, *changes)])


@pytest.mark.parametrize(
    ("table", "figure"),
    [
        ("premature_attempts", "performance|n_conversations|n_without_attempt"),
        ("answer_bloat", "_chars|n_answers|n_correct"),
        ("asking_before_answering", "_percent|_performance"),
        ("assumptions", "_percent|_performance|_values|n_attempts"),
        ("reliance_on_attempts", "_percent|n_pairs"),
    ],
)
def test_unlabelled_replies_leave_no_figure(worked, table, figure):
    query = f"select distinct n_unlabelled, coalesce(*columns('{figure}')) from {table} where"
    assert read(worked, f"{query} model = 'unlabelled'") == [(1, None)]
    if table != "assumptions":
        assert read(worked, f"{query} grading_id = 'deciding-code'") == [(len(DIALOGUES), None)]


@pytest.mark.slow
def test_an_update_equals_a_fresh_build(home):
    def contents():
        publish(home)
        return {name: read(home, f"from {name} order by all") for name in ANALYSES}

    store_dialogues(home, RUNS)
    store_dialogues(home, {"a": [[Said(reply=reply) for reply in SUMMARIES]]}, task="summary")
    publish(home)
    store_dialogues(home, RUNS, model="added")
    store_shards(home, {"a": [[]] * 5})
    store_shards(home, {"a": DOCUMENTS}, "summary")
    updated = contents()
    home.warehouse.unlink()
    assert contents() == updated


@pytest.mark.parametrize(
    ("words", "number"), [("twenty-five", 25), ("forty one", 41), ("two hundred", 200), ("two dozen", 24)]
)
def test_a_number_in_two_words_is_given(words, number):
    connection = duckdb.connect()
    for macros in sql_project().macros:
        connection.execute(macros)
    (given,) = connection.execute("select numbers_given(?)", [f"a dozen, or {words} eggs"]).fetchone()
    assert number in given
    assert None not in given
