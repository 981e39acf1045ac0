import pytest

from acceptance.simulator import FAULTS, QUIRKS
from tests.catalogue import FAULTY, HARMLESS
from tests.harness import unkept


@pytest.mark.parametrize("case", FAULTY, ids=str)
def test_a_fault_gets_its_verdict_and_cause(case, tmp_path):
    run = case.play(tmp_path)
    assert case.wrong_in(run) == {}
    assert case.says in run.verdict.finding(next(iter(case.verdicts))).explanation
    assert run.verdict.exit_status == 1


@pytest.mark.parametrize("case", HARMLESS, ids=str)
def test_a_harmless_way_is_accepted(case, tmp_path):
    run = case.play(tmp_path)
    assert unkept(run) == {}
    assert run.verdict.verdict == "accepted"


def test_the_catalogue_plays_every_switch():
    played = {fault for case in [*FAULTY, *HARMLESS] for fault in case.faults.split()}
    assert {*FAULTS, *QUIRKS} - played == set()
