from tests.support.provider import Provider
from tests.support.sums import adds_up, configure, rows, run_arguments, write_sums


def test_a_damaged_record_is_named_and_fails_no_run(lostconv, home):
    with Provider(adds_up) as provider:
        configure(tested=provider)
        arguments = run_arguments("--setting", "full", instructions=write_sums())
        lostconv(*arguments)
        [record] = home.launches.glob("*.json")
        record.write_text("")
        again = lostconv(*arguments)
    assert (again.code, record.name in again.err.replace("\n", "")) == (0, True)
    assert rows("select outcome, n_planned, n_played, n_calls from launches") == [("complete", 2, 0, 0)]
