import pytest

from tests.catalogue import FAULTY, ONE_FOR_EACH_CLAUSE
from tests.reported import REPORTED


@pytest.mark.parametrize("case", [case for case in [*FAULTY, *REPORTED] if case not in ONE_FOR_EACH_CLAUSE], ids=str)
def test_a_fault_gets_its_verdict_and_cause(case, tmp_path):
    case.must_be_caught(tmp_path)
