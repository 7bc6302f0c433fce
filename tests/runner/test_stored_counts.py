import pytest

from lostconv_assets.runner.stored_counts import count_stored
from tests.support.provider import Provider
from tests.support.sums import adds_up, configure, rows, run_arguments, write_sums


@pytest.mark.slow
def test_the_counts_are_the_warehouses_also_after_an_evaluation_is_forgotten(lostconv, home):
    with Provider(adds_up) as provider:
        configure(tested=provider, other=provider)
        write_sums()
        lostconv(*run_arguments("--model", "other", "--remedy", "user-turns-only"))

    def agree(expected):
        counts = count_stored(home, "tested")
        assert counts.n_begun == counts.statuses["completed"] == expected
        assert rows("select count(*) from conversations where model = 'tested'") == [(expected,)]
        assert counts.labels == dict(
            rows(
                "select label, count(*) from turns join conversations using (conversation_id) "
                "where model = 'tested' group by label"
            )
        )

    agree(8)
    assert lostconv("forget", "tested+user-turns-only").code == 0
    agree(6)
