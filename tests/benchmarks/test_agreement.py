import pytest

from benchmarks.agreement import actions, database, math
from benchmarks.agreement.report import Agreement, markdown


@pytest.mark.slow
@pytest.mark.parametrize("module", [math, actions, database], ids=["math", "actions", "database"])
def test_scorers_agree_with_the_recorded_verdicts(shared_data, module):
    results = module.measure_scorer(shared_data)
    assert results
    for result in results:
        assert result.n_compared > 400, result.what
        assert result.rate >= 0.99, result.what
        assert result.unexplained == [], result.what


def test_a_reason_counts_only_a_disagreement_apart():
    result = Agreement("ours", "theirs", figures={"Recall": "half"})
    result.count(True, "row 1", "fenced")
    result.count(False, "row 2", "fenced")
    result.count(False, "row\n3")
    lines = markdown([result]).splitlines()
    assert "| ours | theirs | 33.33% (1/3) | 1 | 1 | 50.00% | half |" in lines
    assert "| ours | fenced | 1 |" in lines
    assert lines[-1] == "- Unexplained in ours: row 3"
