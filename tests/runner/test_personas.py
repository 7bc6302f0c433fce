"""Personas through the command, against loopback providers."""

import json
import re
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import polars as pl
import pytest

from lostconv_assets.errors import InputError
from lostconv_assets.home import Home
from lostconv_assets.report.blocks import Table
from lostconv_assets.report.pages.personas import experiment
from lostconv_assets.report.source import Source
from lostconv_assets.runner.estimate import estimate
from lostconv_assets.runner.upgrade import regrade_home
from lostconv_assets.store.connections import open_warehouse
from lostconv_assets.store.tables import SCORES
from lostconv_assets.tasks.math.task import MathTask
from tests.support import personas
from tests.support.personas import NOTE, write_baskets
from tests.support.playing import play, prepare
from tests.support.provider import Provider
from tests.support.sums import configure, rows, run_arguments

TABLES = """
[personas.oish]
language = "Oish"
[personas.rude-oish]
language = "Oish"
manner = "Rude."
[personas.twin]
language = "Oish"
"""
ORDINARY = {"instructions": ["sums.json"], "user": "user", "runs": 1}


@pytest.fixture
def models():
    with (
        Provider(lambda request: personas.plays(request.messages)) as user,
        Provider(lambda request: personas.asks(request.messages)) as asks,
        Provider(lambda request: personas.guesses(request.messages)) as guesses,
    ):
        configure(user=user, asks=asks, guesses=guesses)
        Path("lostconv.toml").write_text(Path("lostconv.toml").read_text() + TABLES)
        write_baskets(1)
        yield SimpleNamespace(user=user, asks=asks, guesses=guesses)


def planned(**options):
    [run] = prepare(["guesses"], ORDINARY | options)[1]
    return run


def translations(provider):
    return [each for each in provider.requests if each.messages[0]["content"].startswith("You translate")]


def test_asking_draws_out_more_and_no_note_reaches_an_assistant(lostconv, models):
    # Right at once by luck, so that it never hears a fact.
    guess = models.guesses.respond
    models.guesses.respond = lambda request: (
        "The answer is 1555." if "pears" in str(request.body) else guess(request)
    )
    [basket] = personas.baskets(1)
    lucky = json.loads(json.dumps(basket | {"task_id": "pears"}).replace("apples", "pears"))
    Path("sums.json").write_text(json.dumps([basket, lucky]))
    options = ("--user", "user", "--setting", "sharded", "--persona", "forming-60")
    expected = estimate((run := planned(settings=["sharded"], personas=["forming-60"])).plan, run.pool).roles

    play(*run_arguments(*options, model="guesses"))
    assert len(models.user.requests) <= expected["user"].calls
    assert len(models.guesses.requests) <= expected["assistant"].calls
    result = lostconv(*run_arguments(*options, model="asks"))

    assert result.code == 0, result.err
    assert rows(
        "select model, performance, drawn_out_share, at_limit_share, never_given_share, final_clarity"
        " from uncertainty order by model"
    ) == [("asks", 100, 100, 0, 0, 100), ("guesses", 100, 0, 50, 50, 50)]
    clarity = rows("select list(clarity order by turn) from clarity group by model order by model")
    assert clarity[0] == ([0, 20, 40, 60, 80, 100],)
    assert clarity[1][0][5] <= 20 and clarity[1][0] == sorted(clarity[1][0])
    assert rows("select distinct simulated_note from intent_turns") == [(NOTE,)]
    for provider in (models.asks, models.guesses):
        assert provider.requests and not [each for each in provider.requests if NOTE in str(each.body)]
    assert re.search(r"forming-60 +60 +100\.0 +100 +0 +0 ", result.out)
    with open_warehouse(home := Home.from_environment()) as warehouse:
        section, _ = experiment(Source(warehouse, home))
    tables = [
        each for each in section.blocks if isinstance(each, Table) and each.name.startswith("uncertainty-")
    ]
    assert [(each.title.split()[0], each.rows[0]["drawn_out_share"]) for each in tables] == [
        ("asks", 100),
        ("guesses", 0),
    ]


def test_a_language_is_translated_once_and_each_persona_is_held_against_its_own_full(lostconv, models):
    guess = models.guesses.respond
    # It never reads Oish, so a gap against the English FULL would blame the turns for that.
    models.guesses.respond = lambda request: "It is 1." if "appleso" in str(request.body) else guess(request)
    named = ["oish", "rude-oish", "impatient"]
    options = ("--user", "user", *(f"--persona={each}" for each in named))
    expected = estimate((run := planned(personas=named)).plan, run.pool).roles

    play(*run_arguments(*options[:3], model="asks", runs=2))
    result = lostconv(*run_arguments(*options, model="guesses"))

    assert result.code == 0, result.err
    assert len(translations(models.user)) == expected["translator"].calls == 8
    assert result.err.count("changes their meaning") == 1
    assert rows(
        "select persona, full_performance, change, gap_change from personas"
        " where model = 'guesses' order by all"
    ) == [
        ("impatient", 100, 0, 0),
        ("oish", 0, -100, 0),
        ("rude-oish", 0, -100, 0),
    ]
    assert rows("select persona from metrics where model = 'guesses' and setting = 'full' order by all") == [
        ("in Oish",),
        (None,),
    ]
    for each in models.guesses.requests:
        assert ("a decimal point" in each.messages[0]["content"]) == ("appleso" in str(each.messages))

    assert "the plain user against oish" in lostconv("compare", "guesses", "guesses~oish").out
    assert "The persona differs" in lostconv("compare", "asks", "guesses~oish").err
    Path("lostconv.toml").write_text(Path("lostconv.toml").read_text().replace("Rude.", "Kind."))
    assert "has no results with its settings" in lostconv("compare", "guesses", "guesses~rude-oish").err


def test_a_translation_that_loses_a_number_fails_its_conversations_before_they_are_paid_for(models):
    faithful = models.user.respond
    models.user.respond = lambda request: faithful(request).replace("511 browno", "515 browno")
    arguments = run_arguments("--user", "user", "--persona", "oish", "--setting", "full", model="guesses")

    outcome = play(*arguments)
    assert outcome.statuses == {"completed": 2, "failed": 2}
    assert "it lacks 511" in outcome.shortfall
    assert not [each for each in models.guesses.requests if "appleso" in str(each.body)]

    models.user.respond, n_paid = faithful, len(models.user.requests)
    assert play(*arguments).statuses["failed"] == 2 and len(models.user.requests) == n_paid
    assert play(*arguments, "--retry-unreadable").statuses == {"completed": 4}


def test_a_reply_is_graded_again_in_its_language(models, monkeypatch):
    models.guesses.respond = lambda request: "Sie hat 1.555 Äpfel."
    arguments = run_arguments("--user", "user", "--persona", "oish", "--setting", "full", model="guesses")
    play(*arguments)
    monkeypatch.setattr(MathTask, "version", MathTask.version + 1)

    regrade_home(home := Home.from_environment(), Mock())

    scores = SCORES.frame(SCORES.files(home), ["grading_id", "score"])
    by_grading = scores.group_by("grading_id").agg(pl.col("score").sort())["score"].to_list()
    assert by_grading == [[0, 0, 100, 100]] * 2


def test_a_task_that_is_scored_in_english_words_is_not_played_in_a_language(models):
    row = {"task_id": "city", "task": "exact", "question": "Name the capital of Bavaria.", "answer": "Munich"}
    Path("sums.json").write_text(json.dumps([row | {"shards": ["Name a capital.", "That of Bavaria."]}]))
    with pytest.raises(InputError, match="exact task cannot be played in Oish"):
        planned(personas=["oish"]).plan  # noqa: B018


def test_a_persona_keeps_the_plain_ids_and_shares_the_single_turns(models):
    plain = {each.condition_id for each in planned().plan.conditions}
    added = [each for each in planned(personas=["terse"]).plan.conditions if each.condition_id not in plain]
    assert [(each.setting.name, each.persona) for each in added] == [("sharded", "terse")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"user": "scripted"}, "terse is played by a model"),
        ({"personas": ["curt"]}, "no persona named 'curt'"),
        ({"personas": ["oish", "twin"]}, "oish and twin are the same"),
        ({"settings": ["correction"]}, "correction setting follows a script"),
        ({"instructions": ["starter"], "tasks": ["translation"]}, "No persona can speak in translation"),
    ],
)
def test_what_no_persona_can_play_is_refused(models, options, cause):
    with pytest.raises(InputError, match=cause):
        planned(**{"personas": ["terse"]} | options).plan  # noqa: B018
