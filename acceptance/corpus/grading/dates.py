"""Dates as people write them."""

import re
from datetime import date

MONTHS = (
    "january jan januar janvier enero",
    "february feb februar février febrero",
    "march mar märz mars marzo",
    "april apr avril abril",
    "may mai mayo",
    "june jun juni juin junio",
    "july jul juli juillet julio",
    "august aug août agosto",
    "september sept sep septembre septiembre",
    "october oct oktober octobre octubre",
    "november nov novembre noviembre",
    "december dec dezember décembre diciembre",
)
_MONTH_NUMBER = {name: number for number, names in enumerate(MONTHS, 1) for name in names.split()}
_MONTH = rf"(?:{'|'.join(_MONTH_NUMBER)})\b"
_DAY = r"\d{1,2}(?:st|nd|rd|th|er)?\b"
_NO_VERB = r"(?!(?-i:may|march)\b)"  # "30 may apply" holds no date
_LEAP_YEAR = 2000
NUMERIC = r"\d{1,2}(?:-\d{1,2}-|/\d{1,2}/|\.\d{1,2}\.)\d{4}|\d{1,2}/\d{1,2}/\d{2}"
PATTERN = rf"""
    \d{{4}}\ ?年\ ?\d{{1,2}}\ ?月\ ?\d{{1,2}}\ ?[日号]
  | (?: \d{{4}}(?:-\d{{1,2}}-|/\d{{1,2}}/|\.\d{{1,2}}\.)\d{{1,2}} | {NUMERIC}
      | \d{{1,2}}[-/]{_MONTH}[-/]\d{{2}}(?:\d{{2}})?
      | {_DAY}\.?\s(?:day\s)?(?:of\s|de\s)?{_MONTH}\.?,?\s(?:de\s)?\d{{4}}
      | {_MONTH}\.?\s(?:the\s)?{_DAY}(?:,\s?|\s)\d{{4}}
      | {_DAY}\ (?:of\ )?{_NO_VERB}{_MONTH}(?!\ \d)
      | {_NO_VERB}{_MONTH}\.?\ {_DAY}(?!%)
    ) (?![.,/-]?\d)
"""


def parts(text: str, day_first: bool | None = None) -> tuple[int | None, int, int] | None:
    """Year (if given), month and day of text that fits PATTERN. None if it is no date, or could be either of two."""
    digits = re.findall(r"\d+", text)
    numbers = [int(run) for run in digits]
    named = [_MONTH_NUMBER[word] for word in re.findall(r"[^\W\d]+", text.casefold()) if word in _MONTH_NUMBER]
    if named:
        readings = {(numbers[1] if numbers[1:] else None, named[0], numbers[0])}
    elif len(digits) != 3:
        return None
    elif len(digits[0]) == 4:
        readings = {(numbers[0], numbers[1], numbers[2])}
    else:
        first, second, year = numbers
        readings = {(year, second, first), (year, first, second)}
        if max(first, second) <= 12 and (day_first is not None or "." in text):  # nobody puts dots month first
            readings = {(year, second, first) if day_first or "." in text else (year, first, second)}
    real = [(_century(year), month, day) for year, month, day in readings if _exists(_century(year), month, day)]
    return real[0] if len(real) == 1 else None


def _century(year: int | None) -> int | None:
    return year if year is None or year > 99 else year + (2000 if year < 69 else 1900)


def _exists(year: int | None, month: int, day: int) -> bool:
    try:
        date(year or _LEAP_YEAR, month, day)
    except ValueError:
        return False
    return True
