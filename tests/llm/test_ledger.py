"""One budget over several processes, and over kills."""

import asyncio
import signal
import subprocess
import sys

import pytest

from lostconv_assets.errors import BudgetSpent, RunStopped
from lostconv_assets.llm.budget import Budget

SPENDER = """
import asyncio, os, sys
from pathlib import Path
from lostconv_assets.errors import BudgetSpent
from lostconv_assets.llm.budget import Budget

async def call(budget):
    while True:
        await budget.reserve(0.25)
        if sys.argv[2] == "killed":
            os.kill(os.getpid(), 9)
        await asyncio.sleep(0.001)
        budget.settle(0.25, spent_usd=0.125)

async def main():
    budget = Budget(float(sys.argv[3]), Path(sys.argv[1]))
    stops = await asyncio.gather(*(call(budget) for _ in range(4)), return_exceptions=True)
    assert all(isinstance(each, BudgetSpent) for each in stops), stops
    print(budget.spent_usd)

asyncio.run(main())
"""


def spender(ledger, fate, limit):
    return subprocess.Popen([sys.executable, "-c", SPENDER, ledger, fate, str(limit)], stdout=subprocess.PIPE)


def test_processes_spend_one_budget_to_its_end_and_never_past_it(tmp_path):
    processes = [spender(tmp_path / "ledger", "lives", 100) for _ in range(3)]
    assert sum(float(each.communicate()[0]) for each in processes) == 100 - 0.125


def test_a_reservation_outlives_a_kill(tmp_path):
    for _ in range(2):
        with spender(tmp_path / "ledger", "killed", 0.6) as process:
            assert process.wait() == -signal.SIGKILL
    with pytest.raises(BudgetSpent, match=r"may have cost \$0\.50"):
        asyncio.run(Budget(0.6, tmp_path / "ledger").reserve(0.25))


def test_a_call_waits_for_the_room_that_a_live_process_may_yet_leave(tmp_path):
    async def contend():
        first, second = (Budget(1, tmp_path / "ledger") for _ in range(2))
        await first.reserve(0.8)
        waiting = asyncio.create_task(second.reserve(0.8))
        await asyncio.sleep(0.1)
        assert not waiting.done()
        first.settle(0.8, spent_usd=0.1)
        await waiting
        return second.left_usd

    assert asyncio.run(contend()) == 0.9


def test_spend_that_only_other_records_know_of_is_counted_once(tmp_path):
    for _ in range(2):
        budget = Budget(1, tmp_path / "ledger")
        assert (budget.reconcile(0.25), budget.left_usd) == (0, 0.75)
    assert budget.reconcile(0.125) == 0.125


def test_a_damaged_ledger_stops_new_calls_but_not_a_reply_that_has_come(tmp_path):
    async def spend():
        budget = Budget(1, tmp_path / "ledger")
        await budget.reserve(0.1)
        with (tmp_path / "ledger" / "accounts").open("ab") as file:
            file.write(b"rubbish")
        budget.settle(0.1, spent_usd=0.1)
        with pytest.raises(RunStopped, match="is damaged"):
            await budget.reserve(0.1)

    asyncio.run(spend())
