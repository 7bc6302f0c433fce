"""Builds the report's folder from the warehouse."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import jinja2
from filelock import FileLock

from lostconv_assets.config.file import Config
from lostconv_assets.home import Home
from lostconv_assets.report import palette
from lostconv_assets.report.blocks import MOST_ROWS_ON_A_PAGE
from lostconv_assets.report.browser import write_browser_data
from lostconv_assets.report.exports import FORMATS
from lostconv_assets.report.folder import replacing_report
from lostconv_assets.report.page_writer import PageWriter
from lostconv_assets.report.pages import (
    blame,
    causes,
    experiments,
    nightly,
    overview,
    quality,
    recovery,
    remedies,
    snapshots,
    spend,
)
from lostconv_assets.report.source import Source
from lostconv_assets.runner.criteria_recovery import recover_criteria
from lostconv_assets.store.warehouse import open_warehouse, publish

HERE = Path(__file__).parent
PAGES = (overview, causes, blame, experiments, remedies, recovery, snapshots, nightly, quality, spend)
TABS = {
    "index.html": "Overview",
    "causes.html": "Causes",
    "blame.html": "Blame",
    "experiments.html": "Experiments",
    "remedies.html": "Remedies",
    "recovery.html": "Recovery",
    "snapshots.html": "Snapshots",
    "nightly.html": "Nightly",
    "quality.html": "Quality",
    "spend.html": "Spend",
    "transcripts.html": "Transcripts",
}


@dataclass(frozen=True)
class Report:
    index: Path
    n_conversations: int
    n_transcripts: int
    warnings: tuple[str, ...]

    @property
    def sample_note(self) -> str | None:
        if self.n_transcripts == self.n_conversations:
            return None
        return (
            f"The figures count all {self.n_conversations:,} conversations, but the report holds the text of "
            f"only {self.n_transcripts:,}. `lostconv show ID` prints any other, and `lostconv export` writes "
            "them out."
        )


def build_report(home: Home, folder: Path | None = None, config: Config | None = None) -> Report:
    target = (folder or home.root / "report").resolve()
    recover_criteria(home)
    # A killed run leaves results that are not published yet.
    warnings = publish(home, config=config).warnings if home.has_results else ()
    with open_warehouse(home) as warehouse:
        home.locks.mkdir(exist_ok=True)
        with FileLock(home.locks / "report.lock"), replacing_report(target) as draft:
            source = Source(warehouse, home)
            (counts,) = source.rows(
                "select (select count(*) from conversations) as n_conversations, "
                "strftime(published_at at time zone 'UTC', '%Y-%m-%d %H:%M UTC') as published_at "
                "from warehouse_info"
            )
            _write_static(draft / "static")
            templates = _templates(counts)
            writer = PageWriter(draft, templates.get_template("page.html"))
            for page in (page for module in PAGES for page in module.pages(source)):
                writer.write(page)
            n_transcripts = write_browser_data(source, draft / "data", wanted=writer.linked_conversations)
            browser = templates.get_template("transcripts.html").render(
                file="transcripts.html", n_transcripts=n_transcripts
            )
            (draft / "transcripts.html").write_text(browser, encoding="utf-8")
    return Report(target / "index.html", counts["n_conversations"], n_transcripts, warnings)


def _write_static(folder: Path) -> None:
    shutil.copytree(HERE / "static", folder, copy_function=shutil.copyfile)
    (folder / "shades.css").write_text(palette.SHADES_CSS, encoding="utf-8")


def _templates(counts: dict[str, object]) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= counts | {
        "tabs": TABS,
        "formats": {suffix: name for suffix, (name, _) in FORMATS.items()},
        "legend": palette.LEGEND,
        "most_rows": MOST_ROWS_ON_A_PAGE,
    }
    templates.filters["kind"] = lambda block: type(block).__name__
    return templates
