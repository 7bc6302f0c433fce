"""One home and two reports of it, which every test of the transcript browser shares, also between workers."""

from dataclasses import dataclass
from pathlib import Path

import pytest
from duckdb import DuckDBPyConnection
from filelock import FileLock
from playwright.sync_api import Page, expect

from lostconv_assets.home import Home
from lostconv_assets.report import browser as browser_data
from lostconv_assets.report import site
from lostconv_assets.store.connections import open_warehouse
from tests.support.transcript_world import play_everything

N_SAMPLED = 40


@pytest.fixture(scope="session")  # so it is made before Playwright takes this thread's event loop
def folder(tmp_path_factory, worker_id):
    base = tmp_path_factory.getbasetemp()
    shared = (base if worker_id == "master" else base.parent) / "transcripts"
    shared.mkdir(exist_ok=True)
    with FileLock(shared / "lock"), pytest.MonkeyPatch.context() as patch:
        if not (shared / "sample").exists():
            patch.chdir(shared)
            patch.setenv("LOSTCONV_HOME", str(shared / "home"))
            patch.delenv("LOSTCONV_CONFIG", raising=False)
            home = play_everything(patch)
            patch.setattr(site, "PAGES", ())  # they only take time
            patch.setattr(browser_data, "BYTES_A_FILE", 15_000)
            site.build_report(home, shared / "whole")
            patch.setattr(browser_data, "MOST_TRANSCRIPTS", N_SAMPLED)
            site.build_report(home, shared / "sample")
    return shared


@dataclass
class Reader:
    """Opens the browser's views, and asks the warehouse what they should show."""

    folder: Path
    page: Page
    warehouse: DuckDBPyConnection

    def open(self, fragment="", report="whole"):
        # The heading of the view before must not pass for this one's.
        self.page.evaluate("document.getElementById('view')?.replaceChildren()")
        self.page.goto(f"{(self.folder / report / 'transcripts.html').as_uri()}#{fragment}")
        expect(self.page.locator("main h1").first).to_be_visible()

    def open_run(self, where, beside=None):
        self.open(f"conversation={self.id_of(where)}" + (f"&beside={self.id_of(beside)}" if beside else ""))

    def rows(self, sql):
        return self.warehouse.sql(sql).fetchall()

    def ids(self, where):
        sql = f"""
            select conversation_id
            from conversations join (select condition_id, snapshot from conditions) using (condition_id)
            where {where} order by instruction_id, conversation_id"""
        return [each for (each,) in self.rows(sql)]

    def id_of(self, where):
        return self.ids(where)[0]

    def saying(self, words):
        """A condition for `ids`."""
        return (
            "conversation_id in (select conversation_id from turns "
            f"where user_message ilike '%{words}%' or reply ilike '%{words}%')"
        )

    def expect_count(self, where="true"):
        expect(self.page.get_by_role("status")).to_have_text(
            f"{len(self.ids(where))} of {len(self.ids('true'))} conversations"
        )


@pytest.fixture
def reader(folder, page):
    with open_warehouse(Home(folder / "home")) as warehouse:
        yield Reader(folder, page, warehouse)
