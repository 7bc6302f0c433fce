"""Causes, blame and the judge's calibration, from real commands to the page, in a real browser."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from lostconv_assets.cli.main import main
from lostconv_assets.home import Home
from lostconv_assets.report import site
from lostconv_assets.report.pages import blame, causes, quality
from lostconv_assets.report.pages.judge import Judges
from lostconv_assets.report.source import Source
from lostconv_assets.store import tables
from lostconv_assets.store.warehouse import open_warehouse, publish
from tests.support import derailing, habits, judged, nights, stand_ins
from tests.support.provider import Provider
from tests.support.stored_results import read
from tests.support.sums import configure

pytestmark = pytest.mark.slow

SETTINGS = ["full", "sharded"]


def swells(request):
    """Its note is right, and grows with each turn."""
    said = habits.texts(request, "user")
    return "Note: " + "With best wishes. " * 10 * (len(said) - 1) + " ".join(said)


def label_truthfully(sheet):
    rows = list(csv.DictReader(sheet.read_text(encoding="utf-8-sig").splitlines(keepends=True)))
    for row in rows:
        word = "Friday" if "Thursday" in row["criterion"] else row["criterion"].split()[-1].rstrip(".")
        row["label"] = "met" if word in row["reply"] else "not met"
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture(scope="module")
def world(own_home):
    with (
        own_home() as home,
        pytest.MonkeyPatch.context() as patch,
        Provider(derailing.Model(plants=1)) as adder,
        Provider(judged.models) as others,
        Provider(swells) as swelling,
    ):
        stand_ins.skip_dagster(patch)
        patch.setattr(site, "PAGES", (causes, blame, quality))  # the others only take time
        configure(derailed=adder, tested=others, lenient=others, swelling=swelling)
        nights.bare_run("derailed", instructions=derailing.write_instructions(2), settings=SETTINGS, runs=1)
        Path("notes.json").write_text(json.dumps([*map(judged.note, judged.NAMES)]))
        for writer in ("tested", "swelling"):
            nights.bare_run(writer, instructions="notes.json", settings=SETTINGS, runs=1, judge="lenient")
        publish(home)
        assert main(["blame", "derailed"]) == 0
        assert main(["calibrate", "tested", "--out", "labels.csv"]) == 0
        label_truthfully(Path("labels.csv"))
        for _ in range(2):  # the second takes the place of the first
            assert main(["calibrate", "--labels", "labels.csv"]) == 0
        return home, site.build_report(home).index.parent


def open_causes(page, report, model):
    page.goto((report / "causes.html").as_uri())
    page.locator(".chooser summary").click()
    page.locator(".chooser").get_by_role("link", name=model).click()


def test_from_blame_to_the_decisive_turn(world, page):
    home, report = world
    page.goto((report / "blame.html").as_uri())
    expect(page.locator(".answers strong")).to_contain_text('"a reply": 2 of 2 lost conversations')
    rows = page.locator("table").last.locator("tbody tr")
    expect(rows).to_have_text([re.compile(rf"sum-{n}mathA reply, at turn {2 + n}0 of") for n in range(2)])
    rows.last.get_by_role("link").click()
    ((conversation_id,),) = read(home, "select conversation_id from blame_causes where decisive_turn = 3")
    assert conversation_id in page.url
    expect(page.locator(".turn", has_text="decisive")).to_contain_text(derailing.PLANTED)


def test_each_cause_opens_with_a_sentence_and_the_strongest_comes_first(world, page):
    open_causes(page, world[1], "swelling")
    expect(page.locator(".answers strong")).to_contain_text("there is no loss to explain")
    assert page.locator("section:has(.conclusion)").evaluate_all("all => all.map(each => each.id)") == [
        *("bloat", "lost-criteria", "premature"),
        *("middle", "verbosity"),  # which are not measured
    ]
    for conclusion in page.locator(".conclusion").all_inner_texts():
        assert "swelling" in conclusion


def test_a_model_that_loses_is_not_said_to_lose_nothing(world, page):
    open_causes(page, world[1], "derailed")
    expect(page.locator(".answers strong")).to_contain_text("cause")


def test_the_length_of_a_number_is_not_charted(world, page):
    open_causes(page, world[1], "derailed")
    expect(page.locator("#bloat")).to_contain_text("Left out for math")
    expect(page.locator("#bloat :is(img, table)")).to_have_count(0)
    open_causes(page, world[1], "tested")
    expect(page.locator("#bloat img")).to_have_count(1)


def test_the_calibration_is_shown_and_leads_to_the_verdicts_in_dispute(world, page):
    page.goto((world[1] / "quality.html").as_uri())
    expect(page.locator(".answers")).to_contain_text("hosted_vllm/lenient agrees with your labels on 75%")
    row = page.locator("#judge table").first.locator("tbody tr")
    expect(row.locator("td")).to_contain_text(["your labels", "75%", "0.00", "0%", "50%", "+50"])
    expect(row).to_have_count(1)
    page.get_by_text("Where they differ").click()
    page.get_by_role("link", name="note-Ada").click()
    expect(page.locator("main")).to_contain_text("It has the name.")


def test_a_calibration_counts_only_while_its_verdicts_stand(world, tmp_path, monkeypatch):
    home = Home(shutil.copytree(world[0].root, tmp_path / "home"))
    monkeypatch.setenv("LOSTCONV_HOME", str(home.root))

    def claims():
        with open_warehouse(home) as warehouse:
            return " ".join(each.claim for each in Judges(Source(warehouse, home)).answers())

    unchecked = (
        "Some grading is not checked against a person's labels in this home: hosted_vllm/lenient on rubric."
    )
    assert main(["forget", "tested"]) == 0
    assert claims() == unchecked
    assert main(["forget", "--undo", "tested"]) == 0
    assert "agrees with your labels" in claims()
    assert unchecked not in claims()

    for path in tables.SCORES.files(home):  # as a judge of the same name that now passes nothing
        rows = tables.SCORES.read(path)
        for criterion in (each for row in rows for each in row["criteria"] or []):
            criterion["verdict"] = "not met"
        tables.SCORES.write(path, rows)
    publish(home)
    assert claims() == unchecked
