"""Prints a run's results, as the warehouse has them."""

from itertools import chain, groupby

from duckdb import DuckDBPyConnection
from rich.table import Table

from lostconv_assets.cli.axis_results import print_axes
from lostconv_assets.cli.figures import (
    METRIC_HEADINGS,
    figure,
    metric_cells,
    new_table,
    print_table,
    setting_name,
)
from lostconv_assets.cli.first_look import print_example, print_what_next
from lostconv_assets.cli.persona_results import print_personas
from lostconv_assets.cli.recovery_results import print_recovery
from lostconv_assets.cli.remedy_results import print_remedies
from lostconv_assets.cli.terminal import out
from lostconv_assets.cli.tool_results import print_tool_use
from lostconv_assets.instructions.sets import FIRST_LOOK
from lostconv_assets.report.loss import Loss
from lostconv_assets.runner.evaluation import Evaluation
from lostconv_assets.runner.plan import Plan
from lostconv_assets.store.connections import open_warehouse
from lostconv_assets.store.narrowed import narrowed
from lostconv_assets.store.rows import fetch_rows
from lostconv_assets.store.tables import Row
from lostconv_assets.tasks.base import JudgedTask
from lostconv_assets.tasks.calling.base import offers_tools
from lostconv_assets.text import plain

METRICS = """
    select * from metrics
    where list_contains($conditions, condition_id) and list_contains($gradings, grading_id)
        and list_contains($sets, instruction_set)
    order by instruction_set, list_position($conditions, condition_id)"""
LEADERBOARD = """
    select *, (
        select list(task order by task) from leaderboard_tasks
        where evaluation_id = $evaluation and instruction_set = $set and setting = 'sharded'
            and performance is not null and retention is null
    ) as tasks_without_retention
    from leaderboard where evaluation_id = $evaluation and instruction_set = $set"""
SUMMARIES = ("leaderboard", "leaderboard_tasks", "remedies", "personas", "uncertainty", "clarity")
NOTEWORTHY = {
    "n_cut_off": ("reply was", "replies were", "cut off at the token limit"),
    "n_user_fallbacks": ("user turn", "user turns", "fell back to the shard's own words"),
    "n_label_fallbacks": ("label", "labels", "fell back to the rules"),
    "n_all_empty": (
        "conversation has",
        "conversations have",
        "only empty replies, which score 0. If the set-up was at fault, mend it and take a new --snapshot",
    ),
    "n_skipped": ("conversation was", "conversations were", "skipped"),
}


def print_results(plan: Plan) -> None:
    if not plan.conditions:
        return
    selected = [each for instructions in plan.instructions.values() for each in instructions]
    filters = {
        "gradings": [grading.grading_id for grading in plan.gradings.values()],
        "sets": sorted({name for each in selected for name in each.instruction_sets}),
    }
    with open_warehouse(plan.home) as warehouse:
        # A remedy or a persona is printed with the plain evaluation that it varies.
        for _, arm in groupby(plan.evaluations, _plain_key):
            evaluations = list(arm)
            conditions = (condition for each in evaluations for condition in each.conditions)
            in_order = sorted(conditions, key=lambda each: list(plan.instructions).index(each.task.name))
            filters["conditions"] = [condition.condition_id for condition in in_order]
            # Earlier runs can have given these evaluations more tasks and settings than are printed.
            ids = [each.evaluation_id for each in evaluations]
            with narrowed(warehouse, SUMMARIES, ids, filters["conditions"]):
                _print_arm(warehouse, plan, evaluations, filters)
    if filters["sets"] == [FIRST_LOOK]:
        print_what_next()


def _plain_key(evaluation: Evaluation) -> tuple[str, str]:
    return evaluation.assistant.speaker_id, evaluation.plain_protocol_id or evaluation.protocol_id


def _print_arm(
    warehouse: DuckDBPyConnection, plan: Plan, evaluations: list[Evaluation], filters: dict[str, list[str]]
) -> None:
    evaluation, with_personas = evaluations[0], [each for each in evaluations if each.user.persona]
    metrics = fetch_rows(warehouse, METRICS, filters)
    for name, group in groupby(metrics, key=lambda row: row["instruction_set"]):
        rows = list(group)
        overall = fetch_rows(warehouse, LEADERBOARD, {"evaluation": evaluation.evaluation_id, "set": name})
        out.print(f"\n{plain(_heading(evaluation, name, rows))}", style="bold")
        for loss in (each for each in map(Loss, overall) if each.tone != "none"):
            whose = "With the plain user, it" if with_personas else "It"
            out.print(f"\n{whose} {loss.claim}", style="bold")
            out.print(*filter(None, [loss.certainty, loss.owed_to_wording]), sep="\n")
        if name == FIRST_LOOK:
            hashes = [each.instruction.instruction_hash for each in chain(*plan.instructions.values())]
            scope = {"conditions": filters["conditions"], "instructions": hashes, "set": name}
            print_example(warehouse, {"evaluation": evaluation.evaluation_id, **scope})
        print_table(_table(rows), rows)
        for line in [*_means(overall, bool(with_personas)), *_judges(plan, rows), *_notes(rows)]:
            out.print(line)
        if "multichallenge" in plan.instructions:
            print_axes(warehouse, filters | {"sets": [name]})
        if any(offers_tools(each.task) for each in plan.conditions):
            print_tool_use(warehouse, filters | {"sets": [name]})
        if plan.recovery_conditions:
            print_recovery(warehouse, filters | {"sets": [name]})
        if with_personas:
            print_personas(warehouse, with_personas, name)
        remedied = (each for each in evaluations if each.remedy)
        for persona, of_persona in groupby(remedied, key=lambda each: each.user.persona_name):
            if with_personas:
                out.print(f"\nWith {f'the persona {plain(persona)}' if persona else 'the plain user'}:")
            print_remedies(warehouse, list(of_persona), name)


def _heading(evaluation: Evaluation, instruction_set: str, rows: list[Row]) -> str:
    assistant, speaker = evaluation.assistant, evaluation.user.speaker
    variant = ", ".join(filter(None, [assistant.snapshot, evaluation.arm]))
    name = f"{assistant.model.name} ({variant})" if variant else assistant.model.name
    kind = evaluation.user.simulator.name
    user = {"scripted": "scripted user", "model": "user"}.get(kind, f"user {kind}")
    user += f" played by {speaker.model.name}" if speaker else ""
    labeller = next((row["labeller"] for row in rows if row["labeller"] != "rules"), "rules")
    native = ", native tools" * any(each.has_native_tools for each in evaluation.conditions)
    return f"{name} on {instruction_set}: {user}, labels by {labeller}{native}"


def _judges(plan: Plan, rows: list[Row]) -> list[str]:
    return [
        f"{task} is judged by {plain(judge)}."
        if plan.gradings[task].judge
        else f"{task} is scored by a {judge} approximation, not by a judge. Name one with --judge."
        for task, judge in {row["task"]: row["judge"] for row in rows if row["judge"]}.items()
        if _asks_a_judge(plan, task)
    ]


def _asks_a_judge(plan: Plan, name: str) -> bool:
    task, selection = plan.gradings[name].task, plan.instructions[name]
    return isinstance(task, JudgedTask) and any(task.judge_calls(each.instruction) for each in selection)


def _table(rows: list[Row]) -> Table:
    table = new_table(("Task", "Setting"), METRIC_HEADINGS)
    for task, group in groupby(rows, key=lambda row: row["task"]):
        for row in group:
            table.add_row(task, plain(setting_name(row)), *metric_cells(row))
        table.add_section()
    return table


def _means(overall: list[Row], has_personas: bool) -> list[str]:
    lines = []
    for row in overall:
        means = [
            f"{setting.upper()} {figure(row[f'{setting}_performance'])}"
            for setting in ("full", "concat", "sharded")
            if row[f"{setting}_performance"] is not None
        ]
        if means:
            whose = " with the plain user" * has_personas
            lines.append(f"Mean of {', '.join(row['tasks'])}{whose}: {', '.join(means)}.")
        if means and row["n_instructions_left_out"]:
            lines.append(
                f"That rests on {row['n_instructions']:,} instructions; "
                f"{row['n_instructions_left_out']:,} more lack a score in one of those settings."
            )
        if retention := Loss(row).retention(row["tasks_without_retention"] or []):
            lines.append(retention)
    return lines


def _notes(rows: list[Row]) -> list[str]:
    totals = {note: sum(row[column] or 0 for row in rows) for column, note in NOTEWORTHY.items()}
    return [
        f"{total:,} {one if total == 1 else many} {rest}."
        for (one, many, rest), total in totals.items()
        if total
    ]
