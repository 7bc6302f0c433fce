"""From a night's regression to its transcripts, in a real browser."""

import csv
import re
import shutil
from collections import Counter
from datetime import date
from pathlib import Path
from unittest.mock import Mock

import pytest
from playwright.sync_api import expect

from lostconv_assets.cli.main import main
from lostconv_assets.config.file import load_config
from lostconv_assets.home import Home
from lostconv_assets.regression.baseline import find_baseline, pin
from lostconv_assets.regression.nights.night import Night
from lostconv_assets.report import browser as browser_data
from lostconv_assets.report import site
from lostconv_assets.report.pages import nightly, overview
from lostconv_assets.store.warehouse import publish
from tests.support import habits, nights
from tests.support.provider import Provider, Status
from tests.support.stored_results import read

pytestmark = pytest.mark.slow

CONFIG = """
[experiments.watch]
instructions = "sums.json"
settings = "sharded"
[nightly]
experiment = "watch"
moving = "desk"
max_runs = 1
"""
N_BASKETS, WAVERING, UNHARMED = 20, 0, (1, 2)
WORSE = [*sorted(f"basket-{n}" for n in range(3, N_BASKETS)), f"basket-{WAVERING}"]
EVIDENCE = "regression-desk-2026-03-01.html"


class Desk:
    """At first it loses only one run of one basket. Once broken, it loses all baskets but two."""

    def __init__(self):
        self.is_broken = self.is_failing = False
        self._endings = Counter()

    def __call__(self, request):
        counts = habits.counts_in(" ".join(habits.texts(request, "user")))
        if len(counts) < len(habits.COLOURS):
            return "What else can you tell me?"
        number = counts["red"] - 20
        if self.is_failing and number > 4:
            return Status(503)
        self._endings[number] += 1
        is_lost = (
            number not in UNHARMED if self.is_broken else (number, self._endings[number]) == (WAVERING, 1)
        )
        return f"The answer is {7 if is_lost else sum(counts.values())}."


@pytest.fixture(scope="module")
def home_of_nights(own_home):
    """Its one sample is begun on 1 March, meets an outage, and is finished on the 2nd."""
    with own_home() as home, Provider(desk := Desk()) as provider:
        model = f'[models.desk]\nid = "hosted_vllm/desk"\n{nights.endpoint(provider)}{habits.PRICES}\n'
        Path("lostconv.toml").write_text(model + CONFIG)
        habits.write_baskets(N_BASKETS)
        nights.bare_run("desk", experiment="watch", runs=2)
        publish(home)
        assert main(["baseline", "desk"]) == 0
        desk.is_broken = True
        for day, is_failing in ((1, True), (2, False)):
            desk.is_failing = is_failing
            Night(home, load_config(), Mock(), date(2026, 3, day), None).run(nights.evaluate)
        publish(home)
    return home


@pytest.fixture
def build(home_of_nights, tmp_path, monkeypatch):
    """Builds the report, and afterwards puts back the pin, which a test may change."""
    monkeypatch.setattr(site, "PAGES", (overview, nightly))  # the others only take time
    kept = shutil.copytree(home_of_nights.baselines, tmp_path / "pins")
    yield lambda: site.build_report(home_of_nights, tmp_path / "report").index.parent
    shutil.copytree(kept, home_of_nights.baselines, dirs_exist_ok=True)


def exported(report):
    with (report / "exports/newly-failing-desk-2026-03-01.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_from_the_overview_to_tonights_run_beside_the_baselines(home_of_nights, build, page):
    report = build()
    assert read(
        home_of_nights, "select night::text, snapshot, verdict from nightly_verdicts order by all"
    ) == [
        ("2026-03-01", "nightly-2026-03-01", "no verdict"),
        ("2026-03-02", "nightly-2026-03-01", "regressed"),
        ("2026-03-02", "nightly-2026-03-02", "regressed"),
    ]
    page.goto((report / "index.html").as_uri())
    expect(page.locator(".answers strong").first).to_contain_text("desk regressed")
    alarm = page.locator(".answers li", has_text="This sample was begun on 2026-03-01")
    expect(alarm).to_contain_text("desk regressed in the last night, 2026-03-02.")
    expect(alarm).to_contain_text("from 97.5 in the baseline, desk, to 10.0")
    alarm.get_by_role("link", name="newly fail").click()

    expect(page.locator(".answers strong")).to_contain_text("18 of 20 instructions did worse")
    expect(page.locator("tbody th a")).to_have_text(WORSE)
    expect(page.locator("tbody tr").last.locator("td")).to_have_text(
        ["\N{MINUS SIGN}50.0", "50.0 2 runs", "0.0 1 run"]
    )
    page.locator("tbody th a").last.click()
    expect(page.locator("h1")).to_have_text(WORSE[-1])
    # Of the baseline's two runs, the one that it won.
    expect(page.locator(".side h2")).to_have_text([re.compile("Lost"), re.compile("Won")])
    expect(page.locator(".turn")).to_have_count(8)
    tonight, baseline = re.fullmatch(r".*#conversation=(\w+)&beside=(\w+)", page.url).groups()
    snapshot_of = dict(
        read(
            home_of_nights,
            "select conversation_id, snapshot from conversations join conditions using (condition_id)",
        )
    )
    assert (snapshot_of[tonight], snapshot_of[baseline]) == ("nightly-2026-03-01", None)

    page.goto((report / "nightly.html").as_uri())
    (level,) = set(re.findall(r"([\d.]+%) interval", page.locator("main").inner_text()))
    row = page.locator("tbody tr", has_text="begun on 2026-03-01")
    expect(row).to_contain_text(level)
    row.get_by_role("link", name="regressed").click()
    assert page.url.endswith(EVIDENCE)


def test_a_sampled_report_holds_every_conversation_of_the_evidence(home_of_nights, build, monkeypatch):
    n_linked = 3 * len(WORSE)  # the baseline's, and those of two samples
    monkeypatch.setattr(browser_data, "MOST_TRANSCRIPTS", n_linked)
    report = build()
    pages = "".join(path.read_text(encoding="utf-8") for path in report.glob("regression-*.html"))
    linked = set(re.findall(r"(?:conversation|beside)=(\w+)", pages))
    held = "".join(path.read_text(encoding="utf-8") for path in (report / "data").glob("transcripts-*.js"))
    assert len(linked) == n_linked < read(home_of_nights, "select count(*) from conversations")[0][0]
    assert [each for each in linked if each not in held] == []


def test_the_evidence_outlives_the_pin(home_of_nights, build):
    pinned = find_baseline(home_of_nights)
    results = {
        "sharded": {key: each.model_copy(update={"scores": [0]}) for key, each in pinned.side.judged.items()}
    }
    pin(home_of_nights, pinned.side.model_copy(update={"results": results}), None)
    report = build()
    assert "The baseline has been replaced since that night." in (report / EVIDENCE).read_text(
        encoding="utf-8"
    )
    assert [row["instruction_id"] for row in exported(report)] == WORSE


def test_a_baseline_whose_conversations_are_gone(home_of_nights, tmp_path, monkeypatch):
    monkeypatch.setattr(site, "PAGES", (nightly,))
    home = Home(shutil.copytree(home_of_nights.root, tmp_path / "copy"))
    monkeypatch.setenv("LOSTCONV_HOME", str(home.root))
    ((baseline,),) = read(home, "select distinct baseline_evaluation_id from nightly_verdicts")
    assert main(["forget", baseline, "--even-if-pinned"]) == 0

    for n_rows, note in ((len(WORSE), "are not in this home"), (10, "as the night recorded them")):
        report = site.build_report(home).index.parent
        assert note in (report / EVIDENCE).read_text(encoding="utf-8")
        rows = exported(report)
        assert len(rows) == n_rows
        assert {(row["before"], row["after"]) for row in rows[:10]} == {("100.0", "0.0")}
        assert all(row["conversation_id"] and not row.get("baseline_conversation_id") for row in rows)
        shutil.rmtree(home.baselines, ignore_errors=True)  # and then not even its pin
