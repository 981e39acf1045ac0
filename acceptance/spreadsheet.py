"""CSV in which text stays text. Hosts choose their names, ids and answers, and a spreadsheet would run a formula."""

import csv
import io
import re
from collections.abc import Iterable

from acceptance.words import printable

BYTE_ORDER_MARK = "\ufeff"  # without which Excel misreads UTF-8
_CELL_CHARS = 32_000  # a spreadsheet's cell holds little more
# Some locales split cells at a semicolon, and then do not see our quotes either.
_FORMULA = re.compile(r"(^|[;\n])(?=[\s\"]*[-=+@\uff0d\uff1d\uff0b\uff20])")


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    return _FORMULA.sub(r"\1'", "\n".join(map(printable, value[:_CELL_CHARS].splitlines())))
