"""The answers as they were given, for the buyer alone."""

from collections.abc import Callable
from dataclasses import dataclass, field

from acceptance.corpus.questions import Question
from acceptance.endpoint.endpoint import Asked
from acceptance.journal import Journal
from acceptance.spreadsheet import BYTE_ORDER_MARK, csv_text

MISSES = "misses.csv"
_COLUMNS = ("document", "row", "question", "expected", "match", "answer", "result", "judge's reason", "exchange")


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
        self.write_private(line)

    def write_private(self, line: Line) -> None:
        self.journal.write_private("answers", {"id": line.question.id, **line.fields()})

    def write_misses(self) -> None:
        misses = sorted((line for line in self.lines if not line.right), key=lambda line: line.question.row)
        cells = ([self.journal.mask.apply(str(c or "").strip()) for c in line.fields().values()] for line in misses)
        self.journal.write_private_file(MISSES, BYTE_ORDER_MARK + csv_text([_COLUMNS, *cells]))


def _trouble(asked: Asked) -> str | None:
    if not asked.exchange.ok:
        return f"it got {asked.exchange.ending}"
    return "the output limit was used up" if asked.exchange.finish_reason == "length" else None
