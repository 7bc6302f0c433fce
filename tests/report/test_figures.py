"""The tables made for the report, and its wording, on results that are worked out by hand."""

import re

import polars as pl
import pytest
from playwright.sync_api import expect

from lostconv_assets.home import Home
from lostconv_assets.report.blocks import Table
from lostconv_assets.report.columns import words
from lostconv_assets.report.exports import write_latex, write_markdown
from lostconv_assets.report.names import with_traits
from lostconv_assets.report.site import build_report
from lostconv_assets.report.wording import MISSING
from lostconv_assets.store import tables
from tests.support.stored_results import read, store_results

WON, SPLIT, LOST = [100, 100], [100, 0], [0, 0]


def store_at_temperature(home, temperature, outcomes):
    """Stored as a model of its own, and then renamed."""
    store_results(home, outcomes, f"warm{temperature}", setting="sharded", sets=["sweep"])
    (path,) = home.parquet.glob(f"{tables.CONDITIONS.name}/warm{temperature}-*/math/*.parquet")
    renamed = {"model": "warm", "temperature": float(temperature), "plays_on": True}
    tables.CONDITIONS.write(path, [row | renamed for row in tables.CONDITIONS.read(path)])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("figures"))
    store_results(home, {"a": WON, "b": WON, "uneven": WON, "alone": LOST})
    store_results(home, {"a": SPLIT, "b": LOST, "uneven": [100, "failed"]}, setting="sharded")
    store_results(home, {"a": [100], "b": [100], "uneven": [0]}, setting="concat")
    store_results(home, {"a": WON, "b": ["failed"]}, setting="sharded-2")
    for setting in ("full", "sharded"):
        store_results(home, {"c": SPLIT}, task="code", setting=setting)
    many = range(40)
    for model, in_full, in_sharded in (
        ("falls", WON, SPLIT),
        ("rises", SPLIT, WON),
        ("hopeless", LOST, LOST),
    ):
        store_results(home, dict.fromkeys(many, in_full), model, sets=["big"])
        store_results(home, dict.fromkeys(many, in_sharded), model, setting="sharded", sets=["big"])
    store_results(home, dict.fromkeys(many, WON), "half-run", sets=["big"])
    store_results(home, {"a": ["failed", None]}, "down", setting="sharded")
    store_results(home, {"a": [100]}, "regraded", setting="sharded")
    store_results(home, {"a": [0]}, "regraded", setting="sharded", gradings=("g", "h"))
    store_at_temperature(home, 1, {"a": SPLIT, "more-runs": [0, 0, 100], "extra": LOST})
    store_at_temperature(home, 0, {"a": WON, "more-runs": LOST})
    return home, build_report(home).index.parent


def text_of(path):
    return re.sub(r"\s+", " ", re.sub(r"<[^>]+>", "", path.read_text(encoding="utf-8")))


def test_a_task_rests_on_the_instructions_of_its_leaderboard_row(built):
    assert read(
        built[0],
        "select task, setting, performance, retention, n_instructions, runs_min, n_failed "
        "from leaderboard_tasks where model = 'm' order by all",
    ) == [
        ("code", "full", 50, None, 1, 2, 0),
        ("code", "sharded", 50, 100, 1, 2, 0),
        ("math", "concat", None, None, 0, 0, 0),
        ("math", "full", 100, None, 3, 2, 0),
        ("math", "sharded", 50, 50, 3, 1, 1),
    ]


def test_ranges_weigh_tasks_equally_and_need_equal_runs(built):
    assert read(
        built[0],
        "select setting, performance, aptitude, tenth_percentile, unreliability, n_instructions "
        "from score_ranges where model = 'm' order by all",
    ) == [("full", 75, 95, 55, 40, 3), ("sharded", 37.5, 67.5, 7.5, 60, 3)]


def test_the_experiments_compare_the_same_instructions(built):
    assert read(
        built[0], "select model, setting, performance, n_instructions from gradual_sharding order by all"
    ) == [
        ("m", "concat", 100, 1),
        ("m", "sharded", 50, 1),
        ("m", "sharded-2", 100, 1),
    ]
    assert read(
        built[0],
        "select model, temperature, unreliability, n_instructions from temperature_sweeps order by all",
    ) == [("warm", 0, 0, 2), ("warm", 1, 40, 2)]  # the third run, which would add to it, is cut


@pytest.mark.parametrize(
    "sentence",
    [
        r"falls loses most over several turns in group 1 \(big\): 50.0 points\. The loss is clear",
        r"rises scores 50.0 points higher [^:]+: 100.0, against 50.0 in one message\. The gain is clear",
        r"m scores 25.0 points lower [^:]+: 50.0, against 75.0 in one message\. That may be chance",
        r"4 instructions, 1.2 runs of each · 1 failed, 0 unfinished · 1 more left out",
        r"hopeless scores 0 even in one message",
        r"half-run has no measured loss yet\. It needs a score in SHARDED",
        r"down has no score yet\.[^.]+\. 0 instructions, 0 runs of each · 1 failed, 1 unfinished",
    ],
)
def test_the_overview_says_how_much_and_how_sure(built, sentence):
    assert re.search(sentence, text_of(built[1] / "index.html"))


def test_a_lone_model_has_a_row_for_each_task(built):
    texts = [path.read_text(encoding="utf-8") for path in (built[1] / "exports").glob("scores-*.md")]
    (table,) = (text for text in texts if text.startswith("**m, by task"))
    rows = [re.sub(r" \(.*?\)", "", line).strip("| ").split(" | ") for line in table.splitlines()[4:]]
    assert [[*row[:5], row[-1]] for row in rows] == [
        ["code", "50.0", "50.0", "+0.0", "100", "0 / 0"],
        ["math", "100.0", "50.0", "\N{MINUS SIGN}50.0", "50", "1 / 0"],
        ["mean of tasks", "75.0", "50.0", "\N{MINUS SIGN}25.0", MISSING, "1 / 0"],  # 75% is not 50 / 75
    ]


def test_pass_k_is_shown_at_each_k_that_a_row_allows(built):
    exports = built[1] / "exports"
    (path,) = (path for path in exports.glob("pass-k-*.md") if "| m |" in path.read_text(encoding="utf-8"))
    lines = [line.strip("| ").split(" | ") for line in path.read_text(encoding="utf-8").splitlines()]
    assert [line[2:5] for line in lines if line[1:2] in (["Task"], ["math"])] == [
        ["Setting", "pass^1", "pass^2"],
        ["FULL", "75.0", "75.0"],
        ["CONCAT", "66.7", MISSING],
        ["SHARDED", "50.0", MISSING],
    ]
    points = pl.read_csv(path.with_suffix(".csv")).filter(task="code", setting="full")
    assert points.select("k", "pass_k").rows() == [(1, 50), (2, 0)]
    assert "How often k runs all pass" in text_of(built[1] / "index.html")


def test_every_result_has_pass_k_at_its_largest_k(built):
    results = pl.read_csv(built[1] / "exports/results.csv").filter(model="falls")
    assert results.select("setting", "pass_k", "k").rows() == [("full", 100, 2), ("sharded", 0, 2)]
    assert "| Unreliability | pass^k | k |" in (built[1] / "exports/results.md").read_text(encoding="utf-8")


def test_a_table_ranks_one_comparison_alone(built):
    ranked = [
        pl.read_parquet(path)["name"].unique(maintain_order=True).to_list()
        for path in (built[1] / "exports").glob("scores-*.parquet")
    ]
    assert sorted(ranked) == [
        ["down"],
        ["m"],
        ["regraded"],
        ["regraded"],
        ["rises", "falls", "hopeless", "half-run"],
        ["warm (temperature 0)"],
        ["warm (temperature 1)"],
    ]


def test_a_caption_says_that_conversations_went_on_after_a_right_answer(built):
    (sweep,) = (built[1] / "exports").glob("temperature-*.md")
    caption = sweep.read_text(encoding="utf-8").splitlines()[0]
    assert caption.startswith("**warm, by temperature.**")
    assert "User: scripted (going on after a right answer)." in caption


@pytest.mark.parametrize(
    ("change", "traits"),
    [
        ({}, [(), ()]),
        ({"snapshot": "other", "temperature": 0}, [(), ()]),
        ({"remedy": "restate", "temperature": 0}, [("temperature 1",), ("temperature 0",)]),
        ({"model_id": "b"}, [("a",), ("b",)]),
        ({"setup": "2"}, [("setup 1",), ("setup 2",)]),
        ({"origin": "imported", "model_id": "b", "setup": "2"}, [(), ("imported",)]),
    ],
)
def test_assistants_with_one_name_are_told_apart(change, traits):
    row = dict.fromkeys(["snapshot", "remedy", "system_prompt", "max_tokens"])
    row |= {"result_id": "1", "origin": "simulated", "model": "m", "model_id": "a", "setup": "1"}
    rows = [row | {"temperature": 1}, row | {"temperature": 1, "result_id": "2"} | change]
    assert [each["traits"] for each in with_traits(rows)] == traits


def test_a_conversation_with_two_gradings_is_not_set_against_itself(built, page):
    page.goto(f"{built[1].as_uri()}/transcripts.html#conversation=regraded/math/sharded/a/1")
    expect(page.locator(".side h2")).to_have_text(["Lost in SHARDED"])


@pytest.mark.parametrize(
    ("page", "command"),
    [
        ("causes", "--task summary"),
        ("remedies", "--experiment remedies"),
        ("recovery", "--experiment recovery"),
        ("recovery", "--experiment multichallenge"),
        ("blame", "lostconv blame"),
        ("snapshots", "--snapshot"),
        ("nightly", "lostconv nightly"),
        ("quality", "--helper"),
        ("spend", "lostconv run"),
    ],
)
def test_a_section_with_no_data_names_the_command_that_fills_it(built, page, command):
    assert re.search(f"To fill this in: [^.]*{command}", text_of(built[1] / f"{page}.html"))


def test_markdown_and_latex_show_their_own_marks_as_text(tmp_path):
    text = "[a](http://b) | <i>&amp;</i>\n\n\\input{c} 5% $_^~#"
    table = Table("t", "Title", text, [words("Reply", "reply")], [{"reply": text}])
    write_markdown(table, tmp_path / "t.md")
    write_latex(table, tmp_path / "t.tex")

    markdown = r"\[a\](http\://b) \| &lt;i&gt;&amp;amp;&lt;/i&gt; \\input{c} 5% \$\_^\~\#"
    latex = (
        r"{[}a{]}(http://b) \textbar{} \textless{}i\textgreater{}\&amp;\textless{}/i\textgreater{} "
        r"\textbackslash{}input\{c\} 5\% \$\_\textasciicircum{}\textasciitilde{}\#"
    )
    assert (tmp_path / "t.md").read_text().count(markdown) == 2
    assert (tmp_path / "t.tex").read_text().count(latex) == 2
