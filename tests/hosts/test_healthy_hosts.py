"""The whole contract against each healthy host. It takes minutes, so .ci/run names this folder."""

import pytest

from tests.catalogue import HEALTHY
from tests.harness import unkept


@pytest.mark.parametrize("case", HEALTHY, ids=str)
def test_a_dialect_or_a_harmless_way_is_accepted(case, tmp_path):
    run = case.play(tmp_path)
    assert unkept(run) == {}
    assert run.verdict.verdict == "accepted"
