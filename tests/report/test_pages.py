"""The report of real runs against a loopback model, in a real browser."""

import csv
import json
import re
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from unittest.mock import Mock
from xml.etree import ElementTree

import polars as pl
import pytest
from playwright.sync_api import expect

from lostconv_assets.cli.main import main
from lostconv_assets.config.file import load_config
from lostconv_assets.definitions import defs
from lostconv_assets.defs.jobs import JOB_NAME, NIGHTLY_JOB_NAME
from lostconv_assets.home import Home
from lostconv_assets.regression.nights.history import History
from lostconv_assets.regression.nights.night import Night
from lostconv_assets.report import browser as browser_data
from lostconv_assets.report import site as report_site
from lostconv_assets.store.warehouse import publish
from tests.support import habits, nights
from tests.support.provider import Provider
from tests.support.stored_results import read

pytestmark = pytest.mark.slow

MARKUP = '</script><script>alert()</script><img src="x" onerror="alert()"><b>bold</b>'
FORMULA = '=HYPERLINK("x")'
MODEL = f"{FORMULA} <b>$a_1$"
CONFIG = """
[experiments.cold]
instructions = "sums.json"
limit = 2
runs = 2
arms = [{ temperature = 0.0 }]
[experiments.ours]
instructions = "sums.json"
settings = "sharded"
runs = 2
[nightly]
experiment = "ours"
moving = "steady"
max_runs = 1
"""


def responder():
    """`steady` is always right. The other clings to its first answer in every second conversation."""
    endings = Counter()

    def respond(request):
        if request.body["model"] == "judge":
            return json.dumps({"reason": "It does.", "verdict": "YES"})
        if habits.is_remedy_call(request) or request.body["model"] == "steady":
            return habits.perfect(request)
        said = tuple(habits.texts(request, "user"))
        endings[said] += 1
        is_lost = len(said) == 4 and endings[said] % 2
        answer = "The answer is 7." if is_lost else habits.perfect(request)
        return f"{FORMULA}\n{MARKUP}\n{answer}"

    return respond


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    with pytest.MonkeyPatch.context() as patch, Provider(responder(), served_model=FORMULA) as provider:
        patch.chdir(folder)
        patch.setenv("LOSTCONV_HOME", str(folder / "home"))
        patch.delenv("LOSTCONV_CONFIG", raising=False)
        patch.setattr(nights, "publish", Mock())  # once, at the end, is enough
        models = {MODEL: "wavering", "steady": "steady", "judge": "judge"}
        tables = [
            f'[models.{json.dumps(alias)}]\nid = "hosted_vllm/{name}"\n'
            f"{nights.endpoint(provider)}{habits.PRICES}\n"
            for alias, name in models.items()
        ]
        Path("lostconv.toml").write_text("".join(tables) + CONFIG)
        habits.write_baskets(
            3, habits.basket(3) | {"task_id": MARKUP}, {"task_id": FORMULA, "task": MARKUP, "shards": []}
        )
        challenge = {"task_id": "poem", "task": "multichallenge", "axis": FORMULA, "pass_criteria": "yes"}
        shards = [{"shard": "Be brief.", "reply": "Yes."}, {"shard": "How is my poem?"}]
        challenge |= {"target_question": "Brief?", "shards": shards}
        Path("fixed.json").write_text(json.dumps([challenge, challenge | {"task_id": "ode", "axis": "a&b"}]))
        sums = {"instructions": ["sums.json"], "runs": 2}
        for model in (MODEL, "steady"):
            nights.bare_run(model, **sums)
        nights.bare_run(MODEL, **sums, remedies=["restate"])
        nights.bare_run(MODEL, **sums, limit=2, settings=["sharded-2", "wrong-turn"])
        nights.bare_run("steady", experiment="cold")
        nights.bare_run("steady", instructions=["fixed.json"], runs=1, judge="judge")
        home = Home.from_environment()
        publish(home)
        ((baseline,),) = read(
            home, "select evaluation_id from leaderboard where model = 'steady' and temperature = 1"
        )
        assert main(["baseline", baseline]) == 0
        Night(Home.from_environment(), load_config(), Mock(), date(2026, 3, 1), None).run(nights.evaluate)
        # As if that night had also finished an earlier sample.
        history = History(home)
        history.save(history.checks[0].but(snapshot="nightly-2026-02-27"))
        history.export()
        assert main(["report"]) == 0
    # Moved, as one that is zipped and sent.
    return home, Path(shutil.move(home.root / "report", folder / "sent to me"))


def visit(page, report, address):
    page.goto(f"{report.as_uri()}/{address}")
    expect(page.locator("main h1").first).to_be_visible()


def open_sharded_cell(page, report):
    visit(page, report, "index.html")
    row = page.locator("table.scores tbody tr", has_text=MODEL).first
    row.locator("td a").last.click()
    expect(page.locator("h1")).to_have_text(f"{MODEL} · math · SHARDED")


def test_from_the_overview_to_a_won_and_a_lost_run(world, page):
    _, report = world
    visit(page, report, "index.html")
    # The nightly sample, the remedy and the second temperature are not among them.
    expect(page.locator("#summary .claim")).to_have_text(
        [
            re.compile(f"^{re.escape(MODEL)} scores 50.0 points lower"),
            re.compile(r"^steady \(temperature 1\) scores 100.0, whether"),
        ]
    )
    expect(page.locator(".answers strong").first).to_contain_text(f"{MODEL} loses most")
    expect(page.locator(".answers li").first).to_contain_text("The loss and the order may be chance.")
    cells = page.locator("table.scores").first.locator("tbody tr").last.locator("td:has(a)")
    expect(cells).to_have_text(["100.0", "100.0", "50.0"])
    assert [cell.get_attribute("class") for cell in cells.all()] == [None, None, "drop-4"]
    page.get_by_text("Beside the paper's 15 models").first.click()
    expect(page.locator("table.paper").first.get_by_role("cell", name="the paper")).to_have_count(15)

    open_sharded_cell(page, report)
    expect(page.locator("a.instruction")).to_have_count(4)
    page.get_by_role("link", name=MARKUP).press("Enter")
    expect(page.locator(".side h2")).to_have_text(["Won in SHARDED", "Lost in SHARDED"])


def test_an_axis_leads_to_its_own_conversations(world, page):
    visit(page, world[1], "recovery.html")
    page.locator("#multichallenge tbody tr", has_text="a&b").get_by_role("link").click()
    expect(page.locator("h1")).to_contain_text("FIXED · a&b")
    expect(page.locator("a.instruction")).to_have_text(["ode"])


def test_a_night_with_two_samples_shows_both(world):
    _, report = world
    html = (report / "nightly.html").read_text(encoding="utf-8")
    assert re.findall(r"steady@nightly-(\S+) against", html) == ["2026-03-01", "2026-02-27"]
    assert html.count("begun on 2026-02-27") == 1
    (chart,) = (report / "exports").glob("nightly-*.svg")
    days = re.findall(r">2026-(..-..)<", chart.read_text(encoding="utf-8"))
    assert days == ["02-27", "02-28", "03-01"]


def test_no_page_has_an_interval_on_so_few_instructions(world):
    _, report = world
    for name in ("index", "experiments", "remedies", "recovery", "nightly"):
        html = (report / f"{name}.html").read_text(encoding="utf-8")
        assert not re.search(
            r"% interval (is )?[-+\N{MINUS SIGN}\d]|<small>[^<]*\d(\N{EN DASH}| to )", html
        ), name
        assert "An interval needs at least 10 instructions" in html, name
    for chart in (report / "exports").glob("*.svg"):
        assert "LineCollection" not in chart.read_text(encoding="utf-8"), chart.name
    assert pl.read_csv(report / "exports/results.csv")["performance_low"].is_not_null().any()


def test_remedies_settings_and_verdicts_are_explained_where_they_appear(world, page):
    for name, terms in {
        "index": {"FULL", "CONCAT", "SHARDED", "Aptitude", "Unreliability"},
        "experiments": {"SHARDED-2", "WRONG-TURN", "FIXED", "pass^k", "restate"},
        "remedies": {"restate", "Unreliability"},
        "recovery": {"WRONG-TURN", "Aptitude"},
        "nightly": {"Baseline", "Regressed", "Undecided", "No change"},
    }.items():
        visit(page, world[1], f"{name}.html")
        explained = page.locator(".terms dt").all_inner_texts()
        assert terms <= set(explained)
        assert len(explained) == len(set(explained))
        expect(page.locator(".answers li").first).to_be_in_viewport()


def test_conversations_with_no_attempt_are_not_shown_as_a_score(world):
    _, report = world
    tables = [path.read_text(encoding="utf-8") for path in (report / "exports").glob("*premature*.md")]
    assert tables
    for table in tables:
        assert re.search(r"\| n=\d+ \|$", table.rstrip())


def test_every_page_fits_a_phone_and_keeps_text_as_text(world, page):
    _, report = world
    page.set_viewport_size({"width": 360, "height": 700})
    charts, links = {}, set()
    for name in report_site.TABS:
        visit(page, report, name)
        page.evaluate("document.querySelectorAll('details').forEach((each) => { each.open = true })")
        assert page.evaluate("document.documentElement.scrollWidth") == 360, name
        assert page.locator("main :is(script, b, img:not([src^='exports/']))").count() == 0
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        charts[name] = page.locator("main img").count()
        links |= set(page.evaluate("[...document.links].map((link) => link.getAttribute('href'))"))
        if name == "quality.html":
            expect(page.locator("#set-aside tbody td").nth(0)).to_have_text(MARKUP)
    assert [name for name, n in charts.items() if n] == [
        f"{name}.html" for name in ("index", "experiments", "remedies", "recovery", "nightly")
    ]
    for link in links:
        file, _, results = link.partition("&")[0].partition("#")
        assert (report / file).exists()
        for result in (
            results.removeprefix("result=").split(",") if file == "transcripts.html" and results else []
        ):
            assert (report / "data" / f"result-{result}.js").exists()


def test_exports_hold_the_figures_with_a_caption_and_keep_text_as_text(world):
    home, report = world
    exports = report / "exports"
    for path in exports.glob("*.csv"):
        rows = list(csv.DictReader(path.open(encoding="utf-8", newline="")))
        caption = pl.read_parquet_metadata(path.with_suffix(".parquet"))["caption"]
        assert rows[0]["caption"].lstrip("'") == caption
        assert pl.read_parquet(path.with_suffix(".parquet")).height == len(rows)
        assert not [cell for row in rows for cell in row.values() if re.match(r"[=+@]|-\D", cell)]
        markdown, latex = (path.with_suffix(suffix).read_text(encoding="utf-8") for suffix in (".md", ".tex"))
        assert "<" not in markdown + latex
        assert "$a" not in markdown.replace("\\$", "") + latex.replace("\\$", "")
        if path.stem != "set-aside":
            for text in (caption, markdown, latex):
                assert re.search("Tasks: .+ Runs of each: .+ User: .+ Grading: labels by", text), path.name
    columns = "model, setting, remedy, condition_id, performance, performance_low"
    assert Counter(
        pl.read_parquet(exports / "results.parquet").select(columns.split(", ")).rows()
    ) == Counter(read(home, f"select {columns} from metrics"))
    spend = pl.read_parquet(exports / "spend.parquet")
    assert [(spend["n_calls"].sum(), pytest.approx(spend["cost_usd"].sum()))] == read(
        home, "select count(*), sum(cost_usd) from llm_calls"
    )
    assert f"'{FORMULA}".replace('"', '""') in (exports / "set-aside.csv").read_text(encoding="utf-8")

    texts = []
    for path in exports.glob("*.svg"):
        elements = list(ElementTree.parse(path).iter())
        assert not [each for each in elements if each.tag.endswith(("}script", "}b", "}image"))]
        texts += [each.text for each in elements if each.tag.endswith("}text")]
    assert MODEL in texts


def test_the_asset_builds_a_report_that_says_when_it_is_a_sample(world, page, monkeypatch):
    home, _ = world
    monkeypatch.setenv("LOSTCONV_HOME", str(home.root))
    monkeypatch.setattr(report_site, "PAGES", report_site.PAGES[:1])  # the others only take time
    ((n_conditions, n_all),) = read(home, "select count(distinct condition_id), count(*) from conversations")
    monkeypatch.setattr(browser_data, "MOST_TRANSCRIPTS", 2 * n_conditions)
    monkeypatch.setattr(browser_data, "BYTES_A_FILE", 300)

    with ThreadPoolExecutor() as apart:  # Playwright has this thread's event loop
        result = apart.submit(defs.resolve_job_def("build_report").execute_in_process).result()

    (made,) = result.asset_materializations_for_node("report")
    assert (made.metadata["n_transcripts"].value, made.metadata["n_conversations"].value) == (
        2 * n_conditions,
        n_all,
    )
    for name in (JOB_NAME, NIGHTLY_JOB_NAME):
        assert not defs.resolve_job_def(name).has_node("report")
    open_sharded_cell(page, home.root / "report")
    expect(page.locator("#sample")).to_contain_text(f"all {n_all} conversations")
