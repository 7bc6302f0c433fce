"""Makes the set `first-look` from its candidates, and measures what a first run on it shows.

python -m benchmarks.first_look choose HOME    # runs the candidates in FULL, and writes the set
python -m benchmarks.first_look repeat FOLDER  # five fresh first runs, each with a home in FOLDER
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import lostconv
from lostconv_assets.instructions.sets import FIRST_LOOK_FOLDER
from lostconv_assets.runner.roles import DEMONSTRATION_REPLY_TOKENS

CANDIDATES = Path(__file__).with_name("candidates.jsonl")
RUNS, FEWEST_WINS = 8, 6
MOST_IN_A_TASK = 7
"""So that a first run takes about as long as one on `starter`."""
FEWEST_IN_A_TASK = 5
"""Tasks weigh alike in the mean, so a smaller one would add mostly noise."""
CHOSEN = f"""
    select task, list(instruction_id order by wins desc, position)[:{MOST_IN_A_TASK}] as ids
    from (
        select task, instruction_id, position, count(*) filter (score = 100) as wins
        from graded_conversations
        join instructions using (instruction_set, instruction_hash, instruction_id, task)
        where setting = 'full' and instruction_set = '{{}}' group by all
    )
    where wins >= {FEWEST_WINS} group by task having count(*) >= {FEWEST_IN_A_TASK} order by task"""
REPEATS = 5
RESULT = """
    select full_performance, concat_performance, sharded_performance,
        sharded_change, sharded_change_low, sharded_change_high, (select count(*) from llm_calls)
    from leaderboard"""


def choose(home: Path) -> None:
    """No other setting is run, so the gap cannot bear on the choice."""
    results = lostconv.run(
        instructions=CANDIDATES, settings="full", runs=RUNS, max_tokens=DEMONSTRATION_REPLY_TOKENS, home=home
    )
    if not results.is_complete:
        raise SystemExit("Some conversations have no score. Run this again.")
    (name,) = results.metrics["instruction_set"].unique()
    lines = {json.loads(line)["task_id"]: line for line in CANDIDATES.read_text().splitlines(keepends=True)}
    for earlier in FIRST_LOOK_FOLDER.glob("*.jsonl"):
        earlier.unlink()
    for task, ids in lostconv.query(CHOSEN.format(name), home=home).rows():
        (FIRST_LOOK_FOLDER / f"{task}.jsonl").write_text("".join(lines[each] for each in ids))
        print(f"{task}: {len(ids)} chosen")


def repeat(folder: Path) -> None:
    print("| FULL | CONCAT | SHARDED | Difference | 95% interval | Calls | Seconds |\n" + "|---" * 7 + "|")
    for number in range(1, REPEATS + 1):
        (home := folder.resolve() / str(number)).mkdir(parents=True)
        began = time.perf_counter()
        command = [sys.executable, "-m", "lostconv_assets", "run"]
        environment = os.environ | {"LOSTCONV_HOME": str(home)}
        subprocess.run(command, cwd=home, env=environment, stdout=sys.stderr, check=True)
        seconds = time.perf_counter() - began
        row = "| {:.1f} | {:.1f} | {:.1f} | {:+.1f} | {:+.1f} to {:+.1f} | {} | {:.0f} |"
        print(row.format(*lostconv.query(RESULT, home=home).row(0), seconds), flush=True)


def main() -> None:
    commands = {"choose": choose, "repeat": repeat}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    parser.add_argument("folder", type=Path)
    asked = parser.parse_args()
    commands[asked.command](asked.folder)


if __name__ == "__main__":
    main()
