"""A regression's evidence: the instructions that newly fail, each with its conversations."""

from collections.abc import Iterator

from lostconv_assets.report import glossary
from lostconv_assets.report.blocks import Answer, Block, Cell, Column, Note, Page, Section, Table
from lostconv_assets.report.columns import figure
from lostconv_assets.report.evidence import Evidence, find_evidence
from lostconv_assets.report.links import to_conversation
from lostconv_assets.report.nights import begun, describe_change, describe_version
from lostconv_assets.report.source import Source
from lostconv_assets.report.wording import counted, file_name, provenance
from lostconv_assets.store.tables import Row

LEDE = (
    "These instructions score lower in the night's sample than in the baseline, the worst change first. "
    "Choose one to read the sample's worst run beside the baseline's best. Each has only a few runs, so a "
    "single change may be chance; the verdict rests on all of them together."
)
ORIGINS = {
    "stored": "The baseline has been replaced since that night. Its scores here are those of its stored "
    "conversations from before the night, which can include runs that were not pinned.",
    "record": "The scores of the baseline or of the sample are no longer stored. These are the largest "
    "changes, as the night recorded them.",
}


def page(source: Source, night: Row) -> Page:
    evidence = find_evidence(source, night)
    worse = [row for row in evidence.rows if row["change"] < 0]
    start = "" if begun(night) == night["night"] else f" The sample was begun on {begun(night)}."
    detail = f"In the night of {night['night']}, " + describe_change(night) + start + describe_version(night)
    blocks = [*_caveats(evidence, worse), *([_table(night, worse)] if worse else [])]
    back = Note("Every night of this model.", "nightly.html")
    return Page(
        night["link"],
        f"What got worse in {night['model']}?",
        LEDE,
        [Section("evidence", "", "", [glossary.measures("Baseline"), *blocks, back])],
        answers=[Answer(_count(evidence, worse), detail, "loss")],
        tab="nightly.html",
    )


def _count(evidence: Evidence, worse: list[Row]) -> str:
    if evidence.origin == "record":
        return "It regressed, but only part of the evidence is still stored."
    n_better, size = (
        sum(row["change"] > 0 for row in evidence.rows),
        counted(len(evidence.rows), "instruction"),
    )
    return f"{len(worse):,} of {size} did worse than in the baseline, and {n_better:,} did better."


def _caveats(evidence: Evidence, worse: list[Row]) -> Iterator[Block]:
    if evidence.origin in ORIGINS:
        yield Note(ORIGINS[evidence.origin])
    if any(row["conversation_id"] and not row.get("baseline_conversation_id") for row in worse):
        yield Note(
            "Some of the baseline's conversations are not in this home, as when its pin was copied from "
            "another, or it was forgotten. There the sample's run opens without the baseline's."
        )


def _table(night: Row, rows: list[Row]) -> Table:
    basis = provenance(night["results"]) if night["results"] else ""
    return Table(
        file_name("newly-failing", night["model"], str(begun(night))),
        "The instructions that newly fail",
        f"Mean SHARDED scores of {night['model']} on {night['night']} and of the baseline, "
        f"{night['baseline']}, by today's scorers. {basis}".strip(),
        [
            Column("Instruction", _instruction, is_text=True),
            figure("Change", "change", "+.1f"),
            _mean("Baseline", "before", "n_baseline_runs"),
            _mean("Sample", "after", "n_sample_runs"),
        ],
        rows,
    )


def _instruction(row: Row) -> Cell:
    link = row["conversation_id"] and to_conversation(
        row["conversation_id"], row.get("baseline_conversation_id")
    )
    return Cell(row["instruction_id"], row["task"], link)


def _mean(heading: str, key: str, n_key: str) -> Column:
    return Column(
        heading, lambda row: Cell(f"{row[key]:.1f}", counted(row[n_key], "run") if n_key in row else "")
    )
