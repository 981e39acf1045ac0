import pytest

from acceptance.simulator import FAULTS, QUIRKS
from tests.catalogue import FAULTY, HARMLESS, INFLATED
from tests.reported import REPORTED, UNCAUGHT


@pytest.mark.parametrize("case", FAULTY, ids=str)
def test_a_fault_gets_its_verdict_and_cause(case, tmp_path):
    run = case.play(tmp_path)
    assert case.wrong_in(run) == {}
    assert case.says in run.verdict.finding(next(iter(case.verdicts))).explanation
    assert run.verdict.exit_status == 1


def test_counts_are_not_said_to_agree_with_a_tokenizer_that_was_not_named(tmp_path):
    run = INFLATED.play(tmp_path)
    explanation = run.verdict.finding("protocol.usage").explanation
    assert INFLATED.wrong_in(run) == {}
    assert INFLATED.says in explanation
    assert "with the tokenizer" not in explanation


def test_the_catalogue_plays_every_switch():
    played = {fault for case in [*FAULTY, *HARMLESS, *REPORTED, INFLATED] for fault in case.faults.split()}
    assert {*FAULTS, *QUIRKS} - played == {*UNCAUGHT}
