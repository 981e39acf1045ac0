"""The answers as they were given, for the buyer alone."""

import csv
import os
from collections.abc import Callable
from dataclasses import dataclass, field

from acceptance.corpus.questions import Question
from acceptance.endpoint.endpoint import Asked
from acceptance.endpoint.screening import printable
from acceptance.journal import Journal

MISSES = "misses.csv"
_COLUMNS = ("document", "row", "question", "expected", "match", "answer", "result", "judge's reason", "exchange")
_CELL_CHARS = 32_000  # a spreadsheet's cell holds little more


@dataclass(repr=False)
class Line:
    question: Question
    answer: str
    exchange: str | None
    trouble: str | None  # why there is no whole answer
    right: bool | None
    reason: str = ""

    @property
    def result(self) -> str:
        if self.right is None:
            return f"not answered: {self.trouble}" if self.trouble else "not graded"
        return ("right" if self.right else "wrong") + (" (model-labelled)" if self.reason else "")

    def fields(self) -> dict[str, object]:
        asked = self.question
        cells = (asked.document, asked.row, asked.text, asked.expected, asked.match, self.answer, self.result)
        return dict(zip(_COLUMNS, (*cells, self.reason, self.exchange), strict=True))


@dataclass(repr=False)
class AnswerSheet:
    journal: Journal
    redact: Callable[[str], str]
    lines: list[Line] = field(default_factory=list)

    def enter(self, question: Question, asked: Asked | None, right: bool | None) -> None:
        if asked is None:
            line = Line(question, "", None, "the document does not fit", None)
        else:
            line = Line(question, self.redact(asked.reply.answer), asked.exchange.id, _trouble(asked), right)
        self.lines.append(line)
        self.confide(line)

    def confide(self, line: Line) -> None:
        self.journal.confide("answers", {"id": line.question.id, **line.fields()})

    def write_misses(self) -> None:
        """With a byte-order mark, without which Excel misreads UTF-8."""
        if self.journal.folder is None:
            return
        descriptor = os.open(self.journal.private_folder / MISSES, os.O_WRONLY | os.O_TRUNC | os.O_CREAT, 0o600)
        with os.fdopen(descriptor, "w", encoding="utf-8-sig", newline="") as file:
            table = csv.writer(file)
            table.writerow(_COLUMNS)
            for line in sorted(self.lines, key=lambda line: line.question.row):
                if not line.right:
                    table.writerow(_inert(cell) for cell in line.fields().values())


def _trouble(asked: Asked) -> str | None:
    if not asked.exchange.ok:
        return f"it got {asked.exchange.ending}"
    return "the output limit was used up" if asked.exchange.finish_reason == "length" else None


def _inert(cell: object) -> str:
    """A spreadsheet would run an answer that starts like a formula."""
    text = "\n".join(map(printable, str(cell or "").strip()[:_CELL_CHARS].splitlines()))
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
