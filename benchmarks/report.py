"""How long the report of 280,000 conversations takes to build and to open.

uv run python -m benchmarks.report ../shared/data [--store FOLDER]
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.speed.harness import LOSTCONV, bench, measure, paper_sized_set
from benchmarks.speed.publishing import PUBLISH, _copy_model
from lostconv_assets.home import Home
from lostconv_assets.report.folder import MANIFEST
from lostconv_assets.report.site import TABS
from lostconv_assets.store.connections import open_warehouse


def make_store(data: Path, home: Home) -> None:
    """One real run of 18,810 conversations, copied under new ids to stand for fourteen more models."""
    with bench(data) as run:
        run.run("--runs", 10, instructions=paper_sized_set(data, run.folder))
        shutil.copytree(run.folder / "home" / "parquet", home.parquet)
    (original,) = (folder.name for folder in (home.parquet / "transcripts").iterdir())
    for number in range(1, 15):
        _copy_model(home, original, number)


@contextmanager
def timed(step: str, page: Page) -> Iterator[None]:
    """The CPU time is that of the page's own process."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")

    def cpu_seconds() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")

    cpu_before, started = cpu_seconds(), time.perf_counter()
    yield
    print(f"{step}: {time.perf_counter() - started:.2f} s ({cpu_seconds() - cpu_before:.2f} s of CPU)")


def time_pages(report: Path) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        # So that the steps share one process, and none is charged with starting it.
        page.goto((report / MANIFEST).as_uri())
        for name in TABS:
            with timed(f"opening {name}", page):
                page.goto((report / name).as_uri())
                page.locator("main h1").first.wait_for()
        page.goto((report / "index.html").as_uri())
        for step, link, shown in (
            ("a score's instructions", "table.scores td a", "a.instruction"),
            ("an instruction's conversations", "a.instruction", ".turn"),
        ):
            with timed(f"clicking through to {step}", page):
                page.locator(link).first.click()
                page.locator(shown).first.wait_for()
        page.goto((report / "transcripts.html").as_uri())
        for step, words in (("the first search", "answer is 12"), ("a later search", "no such words")):
            with timed(step, page):
                page.locator("#search").fill(words)
                page.locator(".list[aria-busy=false]").wait_for()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--store", type=Path, help="keep the conversations here, and reuse them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = Home((arguments.store or Path(scratch, "home")).resolve())
        if not home.parquet.exists():
            make_store(arguments.data.resolve(), home)
        measure(PUBLISH, LOSTCONV_HOME=str(home.root))
        with open_warehouse(home) as warehouse:
            ((stored,),) = warehouse.sql("select count(*) from conversations").fetchall()
        report = Path(scratch, "report")
        built = measure([*LOSTCONV, "report", "--out", str(report)], LOSTCONV_HOME=str(home.root))
        size = sum(path.stat().st_size for path in report.rglob("*") if path.is_file())
        print(
            f"{stored:,} conversations: built in {built.seconds:.1f} s ({built.cpu_seconds:.1f} s of CPU, "
            f"{built.peak_mb:.0f} MB), {size / 1e6:.0f} MB on disk"
        )
        time_pages(report)


if __name__ == "__main__":
    main()
