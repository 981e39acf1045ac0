from collections.abc import Iterator
from pathlib import Path
from typing import Any

from acceptance.checks.clause import Clause
from acceptance.checks.contract import Contract
from acceptance.checks.tools.judge import judge_calls, judge_structured
from acceptance.checks.tools.probe import CALLS, ORDER_TOOL, STRUCTURED
from acceptance.checks.topic import Script, Topic
from acceptance.endpoint.conversation import AnswerSchema
from acceptance.evidence import Exchange


def clauses(contract: Contract) -> Iterator[Clause]:
    yield Clause(
        "tools.calls",
        promise="Tool calls come as calls, with arguments that fit their schema, in both modes",
        target="every call",
        probes=(CALLS,),
        judge=judge_calls,
    )
    yield Clause(
        "tools.structured",
        promise="response_format yields JSON that fits its schema",
        target="every answer",
        probes=(STRUCTURED,),
        judge=judge_structured,
    )


def _script_values(_: object, __: object, cited: Exchange) -> dict[str, Any]:
    number = {"locker_number": {"type": "integer"}}  # alone, so that grep can check it
    schema = {"type": "object", "properties": number, "required": [*number], "additionalProperties": False}
    return {
        "tools": {"tools": [ORDER_TOOL], "tool_choice": "required" if cited.step == "required" else None},
        "schema": {"answer_schema": AnswerSchema("locker", schema)},
    }


TOOLS = Topic(
    "tools",
    "Tools and structured answers",
    turn=30,
    clauses=clauses,
    script=Script(Path(__file__).with_name("reproduce.sh"), _script_values),
)
