import pytest

from tests.reported import REPORTED


@pytest.mark.parametrize("case", REPORTED, ids=str)
def test_a_reported_fault_gets_its_verdict_and_cause(case, tmp_path):
    assert case.wrong_in(case.play(tmp_path)) == {}
