"""How many math turns a second `Episode` steps on one core, from construction to score.

Run `uv run python -m benchmarks.episode`. It reads the public data at ../shared/data.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import lostconv
from benchmarks.agreement.logs import logged_turns

Replies = Callable[[lostconv.Instruction, int], str]


def short(instruction: lostconv.Instruction, turn: int) -> str:
    """Model-written: a question at each odd turn, and a wrong answer at each even one."""
    if turn % 2:
        return f"Could you tell me more? I still need fact number {turn} before I can work it out."
    return f"So far we have {turn} groups of 7, and {turn} * 7 = {7 * turn}. The answer is 0.{turn}37."


def turns_a_second(instructions: Sequence[lostconv.Instruction], reply: Replies, seconds: float) -> float:
    n_turns, start = 0, time.process_time()
    while (elapsed := time.process_time() - start) < seconds:
        for instruction in instructions:
            episode = lostconv.Episode(instruction)
            episode.reset()
            while not episode.done:
                n_turns += 1
                episode.step(reply(instruction, n_turns))
            assert episode.score is not None
    return n_turns / elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    data = parser.parse_args().data
    os.environ["LOSTCONV_SOURCES"] = str(data / "sources")
    with tempfile.TemporaryDirectory() as home:
        instructions = lostconv.load_instructions(data / "sharded" / "math.json", home=home)
    real = [turn.reply for turn in logged_turns(data, "math")]
    # Each reply is made unlike the last, so that no cache of readings can help.
    kinds: dict[str, Replies] = {
        "short": short,
        "real": lambda _, turn: f"{real[turn % len(real)]}{' ' * (turn // len(real))}",
    }
    for name, reply in kinds.items():
        length = statistics.fmean(len(reply(instructions[0], turn)) for turn in range(len(real)))
        rates = [turns_a_second(instructions, reply, 2) for _ in range(5)]
        print(
            f"{name} replies ({length:,.0f} characters): {statistics.median(rates):,.0f} turns a second "
            f"({min(rates):,.0f} to {max(rates):,.0f})"
        )


if __name__ == "__main__":
    main()
