"""Every clause against every dialect. It takes a minute, so .ci/run names this folder."""

import pytest

from acceptance.simulator import DIALECTS
from tests.catalogue import Case
from tests.harness import unkept


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_dialect_is_accepted_with_no_setting_of_its_own(dialect, tmp_path):
    run = Case("", settings={"dialect": dialect}).play(tmp_path)
    assert unkept(run) == {}
    assert run.verdict.verdict == "accepted"
