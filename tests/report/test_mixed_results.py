"""A report with failed runs, partial scores, several tasks and snapshots, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from lostconv_assets.home import Home
from lostconv_assets.report.site import build_report
from lostconv_assets.store import tables
from tests.support.stored_results import read, store_results

pytestmark = pytest.mark.slow

MINUS = "\N{MINUS SIGN}"
TWELVE = range(12)


def store(home, model, task, in_full, in_sharded, **options):
    store_results(home, in_full, model, task, **options)
    store_results(home, in_sharded, model, task, "sharded", **options)


def rename(home, stored_as, **changes):
    for path in home.parquet.glob(f"{tables.CONDITIONS.name}/{stored_as}-*/*/*.parquet"):
        tables.CONDITIONS.write(path, [row | changes for row in tables.CONDITIONS.read(path)])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("mixed"))
    won = dict.fromkeys(TWELVE, (100, 100))
    # Its summaries rise from near 0, which takes retention to 225% while the mean falls.
    unscored = {"broken": ["failed", None]}
    store(home, "mixed", "math", won | {"broken": [0, 0]}, dict.fromkeys(TWELVE, (100, 0, 0, 100)) | unscored)
    store(home, "mixed", "summary", dict.fromkeys(TWELVE, (2.5, 2.5)), dict.fromkeys(TWELVE, (7.5, 12.5)))
    store_results(home, dict.fromkeys(range(50), (100,)), "half-run", sets=["large"])
    store(home, "small", "math", {"a": [100]}, {"a": [0]}, sets=["tiny"])
    store_results(home, {"a": [0]}, "small", setting="sharded-2", sets=["alone"])
    for step, score in (("1000", 50), ("200", 0), ("5k", 100)):
        store(home, f"at{step}", "math", won, dict.fromkeys(TWELVE, (score,)), sets=["few"])
        rename(home, f"at{step}", model="tuned", snapshot=f"step-{step}")
    store(home, "again", "math", won, won, sets=["few"], gradings=["other"])
    rename(home, "again", model="tuned", snapshot="step-200")
    store(home, "checked", "math", won, won, sets=["few"])
    rename(home, "checked", model="tuned", snapshot="check-20260402T091500-3fa9c1")
    return home, build_report(home).index.parent


@pytest.fixture
def overview(built, page):
    page.goto((built[1] / "index.html").as_uri())
    return page


def test_the_overview_opens_with_who_loses_most_and_numbers_its_groups_in_order(overview):
    expect(overview.locator(".answers strong")).to_have_text(
        [
            "tuned@step-200 loses most over several turns in group 1 (few): 100.0 points.",
            "There are clear losses in other groups too.",
        ]
    )
    expect(overview.locator(".answers li").last).to_contain_text("mixed (21.2 points in group 2).")
    numbered = [re.compile(rf"^Group {number}\b") for number in range(1, 6)]
    expect(overview.locator("#summary .group")).to_have_text(numbered[:3])
    expect(overview.locator("h2")).to_have_text(numbered)
    unmeasured = overview.locator("#summary .finding", has_text="half-run")
    expect(unmeasured).to_be_hidden()
    overview.get_by_text("1 evaluation with no measured loss").click()
    expect(unmeasured).to_contain_text("It needs a score in SHARDED")


def test_failed_runs_are_counted_and_retention_does_not_contradict_the_means(overview):
    finding = overview.locator("#summary .finding", has_text="mixed")
    expect(finding).to_contain_text("30.0, against 51.2 in one message")
    expect(finding).to_contain_text("1 failed, 1 unfinished · 1 more left out")
    section = overview.locator("section", has=overview.locator("h2", has_text="Group 2"))
    rows = [re.sub(r"\s+", " ", text) for text in section.locator("table.scores tbody tr").all_inner_texts()]
    assert re.match(rf"math 100.0 50.0 {MINUS}50.0 \S+ to \S+ 50 ", rows[0])
    assert re.match(r"summary 2.5 10.0 \+7.5 \S+ to \S+ 400 ", rows[1])
    assert re.match(rf"mean of tasks 51.2 30.0 {MINUS}21.2 \S+ to \S+ \S left out", rows[2])
    expect(section.locator(".note")).to_contain_text("It is 225% in SHARDED.")


def test_a_paired_score_agrees_with_the_list_that_it_leads_to(built, overview):
    assert read(built[0], "select performance < 100 from metrics where condition_id = 'mixed/math/full'") == [
        (True,)
    ]
    overview.locator("table.by-task").get_by_role("link", name="100.0").click()
    expect(overview.locator(".facts dd").first).to_have_text("100.0")
    expect(overview.locator("a.instruction")).to_have_count(12)
    overview.go_back()
    overview.locator("table.by-task").get_by_role("link", name="10.0", exact=True).click()
    expect(overview.locator(".runs").first.locator(".tag")).to_have_text(["8", "13"])


def test_ranges_are_cut_to_the_runs_that_both_settings_have(built):
    assert read(
        built[0],
        "select setting, unreliability, n_instructions, runs_max from score_ranges where model = "
        "'mixed' order by 1",
    ) == [("full", 0, 24, 2), ("sharded", (80 + 4) / 2, 24, 2)]


def test_a_step_of_gradual_sharding_that_was_run_alone_is_no_trend(built, page):
    assert read(built[0], "select setting from gradual_sharding") == [("sharded-2",)]
    page.goto((built[1] / "experiments.html").as_uri())
    expect(page.locator("#gradual .empty")).to_contain_text("cut in several ways")


def test_snapshots_are_in_their_order_and_only_like_with_like(built, overview):
    overview.get_by_role("link", name="from one snapshot to the next").click()
    steps = ["step-200", "step-1000", "step-5k"]
    expect(overview.locator("tbody th")).to_have_text(steps)
    expect(overview.locator(".answers strong")).to_contain_text("0.0 at step-200, and 100.0 at step-5k")
    expect(overview.locator(".note")).to_contain_text("Not charted")
    chart = (built[1] / "exports/snapshots-tuned-few.svg").read_text(encoding="utf-8")
    assert re.findall(r">((?:step|check)-[^<]+)<", chart) == steps


def test_every_format_is_saved_from_disk_under_a_name_that_says_what_it_is(built, overview):
    address, section = overview.url, overview.locator("section").nth(1)
    for label, name in {
        "Performance by task and setting as CSV": "scores-group-1-few.csv",
        "Performance by task and setting as Parquet": "scores-group-1-few.parquet",
        "Performance by task and setting as Markdown": "scores-group-1-few.md",
        "Performance by task and setting as LaTeX": "scores-group-1-few.tex",
        "Performance as SVG": "performance-group-1-few.svg",
    }.items():
        with overview.expect_download() as started:
            section.get_by_role("link", name=label).click()
        assert started.value.suggested_filename == name
        assert started.value.path().read_bytes() == (built[1] / "exports" / name).read_bytes()
        assert overview.url == address
    assert [
        path.name for path in (built[1] / "exports").iterdir() if re.search("[0-9a-f]{8}", path.name)
    ] == []
