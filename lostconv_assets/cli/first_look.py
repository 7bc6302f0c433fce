"""What `run` adds for a newcomer on the set `first-look`: an example of the loss, and what to do next."""

from duckdb import DuckDBPyConnection
from rich.table import Table
from rich.text import Text

from lostconv_assets.cli.terminal import out
from lostconv_assets.instructions.sets import ABOUT_FIRST_LOOK
from lostconv_assets.store.rows import fetch_rows
from lostconv_assets.store.tables import Row
from lostconv_assets.text import plain

# Of the instructions that were won and lost, one of those that lose most, and of these the quickest to read.
EXAMPLE = """
    with runs as (
        select
            graded.conversation_id, instruction_hash, setting, score,
            sum(length(user_message) + length(reply)) as size,
            bool_or(finish_reason = 'length') as is_cut_off
        from graded_conversations as graded
        join turns using (conversation_id)
        semi join (from evaluations where evaluation_id = $evaluation) using (condition_id, grading_id)
        where list_contains($conditions, condition_id) and list_contains($instructions, instruction_hash)
            and instruction_set = $set and score is not null and setting in ('full', 'sharded')
        group by all
    )
    select
        arg_min(conversation_id, (size, conversation_id)) filter (setting = 'full' and score = 100) as won,
        arg_min(conversation_id, (size, conversation_id)) filter (is_plainly_lost) as lost
    from (select *, setting = 'sharded' and score = 0 and is_cut_off is not true as is_plainly_lost from runs)
    group by instruction_hash
    having won is not null and lost is not null
    order by
        avg(score) filter (setting = 'sharded') - avg(score) filter (setting = 'full'),
        min(size) filter (is_plainly_lost),
        instruction_hash
    limit 1"""
TURNS = "select user_message, reply from turns where conversation_id = ? order by turn"
MOST_CHARACTERS = 160
SHORT_ID = 12
TERMS = """\
FULL is the request in one message, CONCAT its pieces as a list, and SHARDED one piece a turn. Perf. is the \
mean score. Apt. (aptitude) is the score of the best runs, and Unrel. (unreliability) how far the worst fall \
below them. Pass^k is the chance that k runs all pass."""
NEXT = "Next, open every conversation in a report: lostconv report"


def print_example(warehouse: DuckDBPyConnection, scope: dict[str, object]) -> None:
    """One instruction that was won in one turn and lost over several, if there is one."""
    for example in fetch_rows(warehouse, EXAMPLE, scope):
        headings = {"won": "In one message, it is right", "lost": "Over several turns, it is wrong"}
        out.print("\nFor example:")
        for outcome, heading in headings.items():
            out.print(f"\n{heading} (lostconv show {example[outcome][:SHORT_ID]}):", style="bold")
            out.print(_dialogue(fetch_rows(warehouse, TURNS, [example[outcome]])))


def print_what_next() -> None:
    out.print(f"\n{TERMS}\n{ABOUT_FIRST_LOOK}")
    out.print(f"\n{NEXT}", style="bold")


def _dialogue(turns: list[Row]) -> Table:
    table = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    table.add_column(style="dim")
    table.add_column(overflow="fold")
    for turn in turns:
        table.add_row("User", Text(_on_one_line(turn["user_message"])))
        table.add_row("Model", Text(_on_one_line(turn["reply"])))
    return table


def _on_one_line(text: str) -> str:
    """A long text keeps both ends, since a request or an answer can stand at either."""
    line, half = plain(" ".join(text.split())), MOST_CHARACTERS // 2
    return line if len(line) <= MOST_CHARACTERS else f"{line[:half]} [...] {line[-half:]}"
