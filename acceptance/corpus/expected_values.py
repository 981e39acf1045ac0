"""Expected numbers and dates as a spreadsheet rewrites them. An ambiguous one is settled by the others in its file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from acceptance.corpus.grading import dates
from acceptance.errors import SetupError

_DATE = re.compile(r"(\d{1,2})[-/](\d{1,2})[-/](?:\d{4}|\d{2})")
_MIDNIGHT = re.compile(r"(?<=\d)[ T](?:0?0:00(?::00(?:\.0+)?)?(?:Z|\+00:?00)?|12:00(?::00)? AM)$")
_NUMBER = re.compile(r"([-+]?[$£€]?\s?)(\d[\d.,]*\d)(\s?(?:%|€|[^\W\d]+)?)")
_AMBIGUOUS_NUMBER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_COMMA_DECIMAL = re.compile(r"\d+,\d+|[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?")
_POINT_DECIMAL = re.compile(r"\d+\.\d+|[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_SCIENTIFIC = re.compile(r"-?\d(?:[.,]\d+)?E[-+]\d\d", re.IGNORECASE)
_ERROR = re.compile(r"#(?:N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|###+)")
_ROUNDED_FROM = 10**11  # from here on a spreadsheet shows, and saves, only the first digits


@dataclass(frozen=True)
class Locale:
    day_first: bool | None = None
    decimal_comma: bool | None = False

    @classmethod
    def of(cls, cells: Iterable[str], semicolons: bool) -> "Locale":
        orders, marks = set(), set()
        for cell in cells:
            if (found := _DATE.fullmatch(_MIDNIGHT.sub("", cell))) and max(map(int, found.groups())) > 12:
                orders.add(int(found[1]) > 12)
            elif (found := _NUMBER.fullmatch(cell)) and not _AMBIGUOUS_NUMBER.fullmatch(found[2]):
                marks |= {
                    mark for mark, form in ((",", _COMMA_DECIMAL), (".", _POINT_DECIMAL)) if form.fullmatch(found[2])
                }
        # Spreadsheets save with semicolons where the decimal mark is a comma.
        in_doubt = len(marks) == 2 or (semicolons and not marks)
        return cls(orders.pop() if len(orders) == 1 else None, None if in_doubt else marks == {","})

    def normalize(self, cell: str, grader: str) -> str:
        if _ERROR.fullmatch(cell):
            raise SetupError("`expected` holds a spreadsheet error. Mend the formula, or type the value.")
        cell = re.sub(r'^="(.*)"$|^\'(?=[\d-])([^\']*)$', r"\1\2", cell)  # two ways to mark a cell as text
        if _DATE.fullmatch(day := _MIDNIGHT.sub("", cell)) and (grader == "date" or re.fullmatch(dates.NUMERIC, day)):
            return self._date(day)
        if grader == "date" and re.fullmatch(r"\d{5}", cell):
            raise SetupError("`expected` is a spreadsheet's serial number for a date. Format the cell as a date.")
        if grader == "date" or re.fullmatch(r"\d{4}-\d\d-\d\d", day):
            return re.sub(r"^(\d\d?\.\d\d?\.)(\d\d)$", r"\g<1>20\2", day)
        if _SCIENTIFIC.fullmatch(cell):
            if abs(number := Decimal(cell.replace(",", "."))) >= _ROUNDED_FROM:
                raise SetupError(
                    "`expected` looks rounded by a spreadsheet. Format the cell as text and type it again."
                )
            return f"{number:f}"
        if grader == "number":
            cell = re.sub(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", cell)  # an accountant's minus
        return self._number(cell)

    def _number(self, cell: str) -> str:
        if not (found := _NUMBER.fullmatch(cell)):
            return cell
        before, digits, after = found.groups()
        if self.decimal_comma and _COMMA_DECIMAL.fullmatch(digits):
            return before + digits.replace(".", "").replace(",", ".") + after
        if self.decimal_comma is None and "." in digits and _AMBIGUOUS_NUMBER.fullmatch(digits) and "%" not in after:
            raise SetupError("the point in `expected` could mark thousands or decimals. Write it as in 1234 or 1.2340.")
        return cell

    def _date(self, cell: str) -> str:
        if parts := dates.parts(cell, self.day_first):
            return "{:04}-{:02}-{:02}".format(*parts)
        if dates.parts(cell, day_first=True):
            raise SetupError("`expected` is a date that could be day first or month first. Write it as in 2027-03-01.")
        return cell
