"""Values for a script that sends one generated request again, and checks the reply in Python."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from random import Random
from typing import Any

from acceptance.checks.copies.controls import Control
from acceptance.checks.copies.pairs import Case
from acceptance.checks.copies.results import Copied
from acceptance.checks.copies.surface import Surface
from acceptance.endpoint.conversation import Conversation
from acceptance.evidence import Exchange
from acceptance.findings import Finding

TEMPLATE = Path(__file__).with_name("reproduce.sh")
_SET_BY_THE_SCRIPT = ("turns", "stream", "output_tokens", "effort")


def for_copy(surface: Surface, cited: Exchange, finding: Finding, otherwise: Case | None = None) -> dict[str, Any]:
    """`otherwise` is how to make a like request, if the cited one was not generated."""
    copied = cited.read(Copied)
    case = copied.case or surface.plain | (otherwise or {})
    copy = surface.build(case, Random(copied.seed))
    certain = surface.certain(copied.problem or "")
    tries, enough = (12, 1) if certain else (40, 3) if finding.figures.get("intermittent") else (6, 5)
    return sending(copy.conversation, cited, copy.wrong_if, copy.expected) | {"tries": tries, "enough": enough}


def for_control(controls: Sequence[Control], cited: Exchange) -> dict[str, Any]:
    copied = cited.read(Copied)
    trial = next(control for control in controls if control.words == copied.case["control"]).build(Random(copied.seed))
    conversation = replace(trial.conversation, **trial.control)
    return sending(conversation, cited, trial.wrong_if, trial.expected) | {"tries": 6, "enough": 2}


def sending(conversation: Conversation, cited: Exchange, wrong_if: str, expected: Any) -> dict[str, Any]:
    controls = {f.name: getattr(conversation, f.name) for f in fields(conversation) if f.name not in _SET_BY_THE_SCRIPT}
    return {
        "template": TEMPLATE,
        "sent": conversation.turns,
        "sent_controls": controls,
        "output_limit": cited.output_limit // conversation.choice_count,
        "wrong_if": f"expected = {expected!a}\ndef is_wrong(): return {wrong_if}\n",
        "filler_sentences": 0,
    }
