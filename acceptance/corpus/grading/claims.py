"""Whether an answer stands by what was expected, rather than denying it or offering it among others."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal

from acceptance.corpus.grading import terms
from acceptance.corpus.grading.abstention import abstains, disclaimed_ranges
from acceptance.corpus.grading.terms import Term

Span = Sequence[Term]

MAX_RIVALS = 2
_NEAR = 60  # characters of context that the patterns below look at
_LABEL = r"clause|section|article|item|page|paragraph|schedule|exhibit|note|table|line"


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_DENIED_BEFORE = _pattern(
    r"(?:(?:^|[,.;:(\n-] ?|'s |\b(?:is|was|are|were|and|but|definitely|certainly) )(?:not|never)"
    r"|\b(?:is|was|are|were)n't|\b(?:rather than|instead of|neither|nor)|不是|并非)"
    r"(?: (?:(?:\w+ed )?(?:in|on|at|by)|that of))?(?: the| an?)? ?\"?$"
)
_DENIED_AFTER = _pattern(
    r"\"? (?:is|was|would be) (?:wrong|incorrect|false|not (?:correct|right|the answer))\b|\? no\b"
)
_CORRECTION = _pattern(r"\b(?:actually|correction|i mean)\b[^.\d]*$")
_OR = _pattern(r"[ ,(]*(?:or|and/or|/|或者?)(?: (?:maybe|perhaps|possibly|on))? ?")
_TO = _pattern(r" ?(?:to|-|~|至|到) ?")
_AND = _pattern(r"[\s,;\u2022-]*(?:and )?(?:\d[.)] )?")
_BETWEEN = _pattern(r"\bbetween $")
_FORMERLY = _pattern(r"\b(?:from|versus|vs\.?|compared (?:to|with)) $")
_CITED = _pattern(rf"(?:\b(?:{_LABEL})s?|\bp\.|§) ?$")
_NUMBERED_LINE = re.compile(r"^[\"> ]*(\d{1,2}(?:\.\d{1,2})+(?= [A-Z\"]\S* \S+ \S)|\d{1,2}(?=[.)] \S))", re.MULTILINE)
_YES_OR_NO_ENDS = _pattern(r" ?(?:$|[^\w -]|- )")


def asserts(answer: str, wanted: Span, question: str, tolerance: Decimal | None = None) -> bool:
    """With a tolerance, even of zero, the figure or date must also be the answer's first, or be singled out."""
    text, given = terms.read(answer)
    parsed = _Answer(text, given, wanted, question)
    strict = tolerance is not None

    def fits(want: Term, term: Term) -> bool:
        if tolerance is None or not (want.figure and term.figure):
            return terms.same(want, term)
        return terms.comparable(want.figure, term.figure) and abs(term.figure.value - want.figure.value) <= tolerance

    matches = [span for span in parsed.spans(fits) if not (strict and parsed.is_citation(span))]
    if not matches or not (wanted[0].figure or is_date(wanted)):
        return bool(matches)
    first = matches[0]
    others = [span for span in parsed.spans(_same_kind) if not all(map(fits, wanted, span))]
    others += [
        [term] for term in given if term.figure and term.end < first[0].start and wanted[1:] and wanted[0].figure
    ]
    others = [span for span in others if not parsed.is_background(span)]
    if any(parsed.hedges(first, other, strict) for other in others):
        return False
    others = [span for span in others if len(span) == len(wanted)]
    rivals = [span for span in others if _is_rival(first, span)]
    if len({text[span[0].start : span[-1].end] for span in rivals}) > MAX_RIVALS or parsed.lists(first, others):
        return False
    earlier = [rival for rival in rivals if rival[0].start < first[0].start]
    later = rivals[len(earlier) :]
    if any(parsed.is_correction(rival) or (strict and parsed.is_singled_out(rival, first)) for rival in later):
        return False
    return not (strict and earlier) or parsed.is_singled_out(first, earlier[-1])


def is_date(span: Span) -> bool:
    return len(span) == 3 and span[0].in_date and span[0].start == span[2].start


class _Answer:
    def __init__(self, text: str, given: Span, wanted: Span, question: str) -> None:
        self._text, self._given, self._wanted = text, given, wanted
        self._asked = terms.read(question)[1]
        self._asks_where = bool(re.search(rf"\b(?:{_LABEL})", question, re.IGNORECASE))
        self._disclaimed = [] if abstains(" ".join(term.key for term in wanted)) else list(disclaimed_ranges(text))
        numbered = _NUMBERED_LINE.finditer(text) if sum(bool(term.figure) for term in given) > 1 else ()
        self._line_numbers = {found.span(1) for found in numbered}

    def spans(self, fits: Callable[[Term, Term], bool]) -> list[Span]:
        candidates = terms.windows(self._given, len(self._wanted))
        return [span for span in candidates if all(map(fits, self._wanted, span)) and self._is_claimed(span)]

    def is_citation(self, span: Span) -> bool:
        is_number = (span[0].start, span[0].end) in self._line_numbers or self._follows(_CITED, span)
        return is_number and not self._asks_where

    def is_background(self, span: Span) -> bool:
        """A figure that is there for context: a clause number, last year's value, a year, or part of the question."""
        return (
            self.is_citation(span)
            or self._follows(_FORMERLY, span)
            or any(all(map(terms.same, span, asked)) for asked in terms.windows(self._asked, len(span)))
            or (len(span) == 1 and self._is_year(span[0]) and not _in_years(self._wanted[0]))
        )

    def hedges(self, match: Span, other: Span, strict: bool) -> bool:
        left, right = sorted((match, other), key=lambda span: span[0].start)
        gap = left[-1].end, right[0].start
        if gap[0] > gap[1]:
            return False
        if _OR.fullmatch(self._text, *gap) or (_TO.fullmatch(self._text, *gap) and not is_date(match)):
            return True
        return bool(_AND.fullmatch(self._text, *gap)) and (strict or self._follows(_BETWEEN, left))

    def lists(self, match: Span, others: list[Span]) -> bool:
        """Whether the match is one in a row of figures, of any size, that is too long to be an answer."""
        row: list[Span] = []
        for span in sorted([match, *others], key=lambda span: span[0].start):
            row = [*row, span] if row and _AND.fullmatch(self._text, row[-1][-1].end, span[0].start) else [span]
            if len(row) > MAX_RIVALS + 1 and match in row:
                return True
            row = row[-MAX_RIVALS - 1 :]
        return False

    def is_correction(self, span: Span) -> bool:
        return self._follows(_CORRECTION, span)

    def is_singled_out(self, later: Span, earlier: Span) -> bool:
        """Asked when a lease expires, "it begins on X and expires on Y" means Y."""
        topic = _stems(" ".join(term.key for term in self._asked))[-1:]  # a question ends on its point
        before, between = self._text[: earlier[0].start], self._text[earlier[-1].end : later[0].start]
        lead_in = re.split(r"[.;,]|\band\b", between)[-1]
        # With no words before it, the earlier one is the answer itself and the rest is comment.
        if not _stems(before) or re.search(r"\d", lead_in):
            return False
        return any(stem in _stems(lead_in) and stem not in _stems(before) for stem in topic)

    def _is_claimed(self, span: Span) -> bool:
        if [term.key for term in self._wanted] in (["yes"], ["no"]) and not _YES_OR_NO_ENDS.match(
            self._text, span[0].end
        ):
            return False  # the "no" of "no later than" answers nothing
        return not (
            self._follows(_DENIED_BEFORE, span)
            or _DENIED_AFTER.match(self._text, span[-1].end)
            or any(span[0].start in stretch for stretch in self._disclaimed)
        )

    def _follows(self, pattern: re.Pattern[str], span: Span) -> bool:
        return bool(pattern.search(self._text, max(0, span[0].start - _NEAR), span[0].start))

    def _is_year(self, term: Term) -> bool:
        return term.in_date or (_in_years(term) and self._text[term.start : term.end].isdigit())


def _stems(text: str) -> list[str]:
    return re.findall(r"\b[^\W\d]{5}", text.casefold())


def _in_years(term: Term) -> bool:
    return term.figure is not None and not term.figure.currency and 1900 <= term.figure.value <= 2100


def _same_kind(want: Term, term: Term) -> bool:
    if want.figure and term.figure:
        return terms.comparable(want.figure, term.figure)
    return terms.same(want, term) or (want.in_date and term.in_date and not (want.figure or term.figure))


def _is_rival(match: Span, other: Span) -> bool:
    """Another date, or a figure of the same kind and within a factor of ten."""
    ours, theirs = match[0].figure, other[0].figure
    if not (ours and theirs):
        return True
    if (ours.percent, bool(ours.currency)) != (theirs.percent, bool(theirs.currency)):
        return False
    low, high = sorted((abs(ours.value), abs(theirs.value)))
    return high <= 10 * low or not low
