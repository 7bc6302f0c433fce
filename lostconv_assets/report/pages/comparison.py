"""The table and charts of models that may be ranked together."""

from lostconv_assets.report import charts, glossary
from lostconv_assets.report.blocks import Block, Chart, Empty, Findings, Note, Pair, Section, Table
from lostconv_assets.report.columns import MODEL, SIZE, figure, setting, size
from lostconv_assets.report.headlines import finding, is_measured
from lostconv_assets.report.links import to_figure, to_result
from lostconv_assets.report.loss import shown_change
from lostconv_assets.report.names import grouped
from lostconv_assets.report.pages.paper import beside_the_paper
from lostconv_assets.report.pages.pass_k import pass_k_tables
from lostconv_assets.report.pages.scores import scores
from lostconv_assets.report.source import HEADLINE_SETTINGS, Source, results_of, setting_order
from lostconv_assets.report.wording import (
    counted,
    file_name,
    grading_of,
    listed,
    provenance,
    set_name,
    too_few,
    user_of,
)
from lostconv_assets.store.tables import Row

INTRO = "Choose a score to see the conversations behind it."
NOT_THE_PAPERS = (
    "The paper asks for the calls of actions as text. Here they were made with native tools, so that task "
    "is not set beside the paper's models."
)
CUT = "Each instruction is cut to as many runs as both FULL and SHARDED have."
RANGES = ("performance", "aptitude", "unreliability")


class Comparison:
    def __init__(
        self, source: Source, rows: list[Row], tables: dict[str, dict[str, list[Row]]], place: int, of: int
    ) -> None:
        self.rows, self.place, self._source, self._tables = rows, place, source, tables
        self.measured = sorted(filter(is_measured, rows), key=shown_change)
        """The rows with a measured loss, the largest first."""
        first = rows[0]
        self.anchor = f"comparison-{first['comparison_id'][:8]}"
        self._name = file_name(f"group-{place}" if of > 1 else "", set_name(first))
        self._title = f"Group {place}: {set_name(first)}" if of > 1 else "The scores"
        about = [f"Tasks: {listed(first['tasks'])}", f"instructions: {first['instruction_set']}"]
        about += ["native tools"] if first["native_tools"] else []
        about += [f"user: {user_of(first)}", grading_of(first)]
        about += ["largest loss first"] if len(self.measured) > 1 else []
        self._heading = (f"Group {place}. " if of > 1 else "") + " \N{MIDDLE DOT} ".join(about)
        self._results = results_of(rows, *HEADLINE_SETTINGS)
        self._settings = [
            name for name in HEADLINE_SETTINGS if any(row[f"{name}_performance"] is not None for row in rows)
        ]

    def findings(self) -> Findings:
        return Findings(self._heading, [finding(row, f"#{self.anchor}") for row in self.measured])

    def section(self, with_findings: bool) -> Section:
        blocks: list[Block] = [self.findings()] if with_findings and self.measured else []
        blocks.append(glossary.settings(self._settings) | glossary.measures("Performance"))
        blocks += self._scores()
        if not self.rows[0]["persona"]:  # the paper's models met no persona
            blocks += beside_the_paper(self._name, self._of("paper_comparison"), self._results, self.rows)
        if any(row["native_tools"] for row in self._results):
            blocks.append(Note(NOT_THE_PAPERS))
        if self._settings:
            ranges = sorted(self._of("score_ranges"), key=lambda row: setting_order(row["setting"]))
            blocks += [glossary.measures("Aptitude", "Unreliability")] if ranges else []
            blocks.append(Pair([self._means(), self._boxes(ranges)]))
            blocks += [self._ranges(ranges)] if ranges else []
            blocks += self._pass_k()
        return Section(self.anchor, self._title, INTRO if self.place == 1 else "", blocks)

    def _of(self, table: str) -> list[Row]:
        found = self._tables[table]
        return [
            part | {"name": row["name"]} for row in self.rows for part in found.get(row["subject_id"], [])
        ]

    def _scores(self) -> list[Block]:
        cells = [
            cell | {"link": self._link(cell, same)}
            for same in grouped(self._of("leaderboard_tasks"), "evaluation_id")
            for cell in same
        ]
        return scores(f"scores-{self._name}", self.rows, cells, provenance(self._results, self.rows))

    def _link(self, cell: Row, same_evaluation: list[Row]) -> str | None:
        if cell["performance"] is None:
            return to_result(self._source.result(cell))
        paired = [self._source.result(each) for each in same_evaluation if each["performance"] is not None]
        return to_figure(cell, "performance", [self._source.result(cell)], paired)

    def _means(self) -> Chart:
        series = {
            name.upper(): {
                row["name"]: charts.mark(row, f"{name}_performance")
                for row in self.rows
                if row[f"{name}_performance"] is not None
            }
            for name in self._settings
        }
        caption = (
            "The mean over tasks, with its 95% interval; "
            f"{counted(self.rows[0]['n_instructions'], 'instruction')}. "
        )
        return Chart(
            f"performance-{self._name}",
            "Performance",
            too_few(self.rows) + caption + provenance(self._results, self.rows),
            charts.dots([row["name"] for row in self.rows], series),
        )

    def _boxes(self, ranges: list[Row]) -> Chart | Empty:
        if not ranges:
            return Empty.until_run(
                "Aptitude and unreliability need two runs or more of an instruction in each setting.",
                "--runs 10",
            )
        sizes = {row["name"]: size(row) for row in ranges}
        is_even = len(set(sizes.values())) == 1
        names = {name: name if is_even else f"{name} ({sizes[name]})" for name in sizes}
        series = {
            group[0]["setting"].upper(): {
                names[row["name"]]: charts.Mark(row["performance"], row["tenth_percentile"], row["aptitude"])
                for row in group
            }
            for group in grouped(ranges, "setting")
        }
        basis = (
            f"{counted(ranges[0]['n_instructions'], 'instruction')}."
            if is_even
            else "Beside each name are its instructions and runs: compare boxes only at equal runs."
        )
        return Chart(
            f"aptitude-and-unreliability-{self._name}",
            "Aptitude and unreliability",
            "A box runs from an instruction's worst runs (10th percentile) to its best (90th). Its right "
            f"edge is aptitude, its length is unreliability, and the dark line is the mean. {CUT} {basis} "
            + provenance(self._results, ranges),
            charts.boxes([names[row["name"]] for row in self.rows if row["name"] in names], series),
        )

    def _ranges(self, ranges: list[Row]) -> Table:
        order = [row["name"] for row in self.rows]
        return Table(
            f"aptitude-and-unreliability-{self._name}",
            "Aptitude and unreliability in figures",
            "Aptitude is the 90th percentile of an instruction's runs, and unreliability the 90th minus "
            f"the 10th. Compare them only at equal runs. {CUT} " + provenance(self._results, ranges),
            [MODEL, setting(), *(figure(key.capitalize(), key) for key in RANGES), SIZE],
            sorted(ranges, key=lambda row: order.index(row["name"])),
            is_folded=True,
        )

    def _pass_k(self) -> list[Block]:
        rows = [
            point | {"name": row["name"]}
            for row in self.rows
            for result in results_of([row], *HEADLINE_SETTINGS)
            for point in self._tables["pass_k"].get(result["result_id"], [])
        ]
        return pass_k_tables(f"pass-k-{self._name}", rows, self._results)
