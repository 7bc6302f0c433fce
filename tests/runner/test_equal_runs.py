"""Unreliability is compared at equal runs, where the plain evaluation has more."""

from itertools import cycle

import numpy as np
import pytest

from tests.support.personas import plays
from tests.support.playing import play
from tests.support.provider import Provider
from tests.support.sums import adds_up, configure, rows, run_arguments, write_sums


def unreliability_of_two_runs(where):
    scores = rows(f"""
        select list(score) from conversations
        where setting = 'sharded' and repetition <= 2 and {where} group by instruction_hash""")
    return np.mean([np.ptp(np.percentile(each, [10, 90])) for (each,) in scores])


def test_a_remedy_and_a_persona_are_held_against_the_first_runs(lostconv):
    write_sums(3)
    is_right = cycle([True, False, False, True, False])
    with (
        Provider(lambda request: adds_up(request) if next(is_right) else "It is 1.") as tested,
        Provider(lambda request: plays(request.messages)) as user,
    ):
        configure(tested=tested, user=user)
        shared = ("--user", "user", "--setting", "full", "--setting", "sharded")
        play(*run_arguments(*shared, runs=4))
        varied = lostconv(
            *run_arguments(*shared, "--remedy", "user-turns-only", "--persona", "terse", runs=2)
        )

    assert varied.code == 0, varied.err
    plain = unreliability_of_two_runs("remedy is null and persona is null")
    for table, kind, other in [("remedies", "remedy", "persona"), ("personas", "persona", "remedy")]:
        own = unreliability_of_two_runs(f"{kind} is not null and {other} is null")
        ((change,),) = rows(f"select unreliability_change from {table} where {other} is null")
        assert change == pytest.approx(own - plain, abs=1e-6)
