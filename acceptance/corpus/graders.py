"""Whether a final answer is right."""

import re
from typing import Any

from acceptance.corpus.questions import Question


def contains(answer: str, expected: str) -> bool:
    wanted, given = (re.sub(r"(?<=\d),(?=\d{3})", "", text.casefold()) for text in (expected, answer))
    return re.search(rf"(?<!\w){re.escape(wanted)}(?!\w)", given) is not None


def grade(question: Question, answer: str) -> bool:
    if question.match == "absent":
        return contains(answer, "does not say")
    if question.match == "regex":
        return re.search(question.expected, answer) is not None
    return any(contains(answer, option.strip()) for option in question.expected.split("|"))


def judge_messages(question: Question, answer: str) -> list[dict[str, Any]]:
    prompt = f"Question: {question.text}\nRubric: {question.expected}\nAnswer: {answer}\n\nReply PASS or FAIL."
    return [{"role": "user", "content": prompt}]


def read_judgement(text: str) -> bool | None:
    return {"PASS": True, "FAIL": False}.get(text.strip())
