"""The `match` and `expected` cells of a question, checked and turned into a test of an answer."""

import re
from collections.abc import Callable
from decimal import Decimal

from acceptance.corpus.grading import terms
from acceptance.corpus.grading.abstention import abstains
from acceptance.corpus.grading.claims import Span, asserts, is_date
from acceptance.errors import SetupError, suggestion

GRADERS = ("contains", "any", "exact", "regex", "number", "date", "absent", "schema", "judge")
_MATCH = re.compile(r"number ?(?:[:=±~]|\+/?-)? ?(\d*[.,]?\d+) ?(%?)")
_NOTHING = {"", "-", "n/a", "na", "none", "absent"}


def canonical_match(match: str, expected: str) -> str:
    match = " ".join(terms.plain(match).casefold().split()).removesuffix(".")
    if not match:
        return "absent" if re.fullmatch(r"(?i)the document (does not|doesn.t) say\.?", expected) else "contains"
    if match in GRADERS:
        return match
    if tolerance := _MATCH.fullmatch(match):
        return f"number {tolerance[1].replace(',', '.')}{tolerance[2]}"
    if match.startswith("number"):
        raise SetupError("the tolerance cannot be read. Write it as in `number 0.5` or `number 1%`.")
    raise SetupError(f"`match` must be empty or one of {', '.join(GRADERS)}.{suggestion(match, GRADERS)}")


def compile_rule(match: str, expected: str, question: str) -> Callable[[str], bool]:
    """Raises SetupError if no answer could pass, or none could fail."""
    grader, _, tolerance = match.partition(" ")
    match grader:
        case "absent":
            if expected.casefold() not in _NOTHING and not abstains(expected):
                raise SetupError("`absent` means that the document does not say, so leave `expected` empty.")
            return lambda answer: abstains(answer, question)
        case "contains" | "any":
            options = [_terms(option) for option in (expected.split("|") if grader == "any" else [expected])]
            if grader == "contains" and " | " in expected:
                raise SetupError("`expected` lists alternatives. Set `match` to `any`, or take the | out.")
            return lambda answer: any(asserts(answer, option, question) for option in options)
        case "exact":
            wanted = _terms(expected)
            return lambda answer: _equal(wanted, terms.read(answer)[1])
        case "number" | "date":
            wanted = _terms(expected)
            margin = _margin(wanted, tolerance) if grader == "number" else Decimal(0)
            if grader == "date" and not is_date(wanted):
                raise SetupError("`expected` is not a whole, real date. Write it as in 2027-03-01.")
            return lambda answer: asserts(answer, wanted, question, margin)
        case "regex":
            return _regex(expected)
        case "schema":
            from acceptance.corpus.grading.schemas import compile_schema

            return compile_schema(expected)
    raise ValueError(f"{grader!r} is not graded by a rule")


def _terms(expected: str) -> Span:
    if not (wanted := terms.read(expected)[1]):
        raise SetupError("`expected`, or one of its alternatives, has no word or number. Fill it in.")
    return wanted


def _equal(wanted: Span, given: Span) -> bool:
    def values(span: Span) -> list[tuple[Decimal, bool] | None]:
        return [(term.figure.value, term.figure.percent) if term.figure else None for term in span]

    return values(wanted) == values(given) and all(map(terms.same, wanted, given))


def _margin(wanted: Span, tolerance: str) -> Decimal:
    figure = wanted[0].figure
    if not figure or any(term.figure or term.in_date for term in wanted[1:]):
        raise SetupError("`expected` is not a number. Write one, as in 1840, -3.5%, $2.75 million or 85 cm.")
    margin = Decimal(tolerance.rstrip("%") or 0)
    if tolerance.endswith("%"):
        if margin >= 100:
            raise SetupError("a tolerance of 100% or more would pass nearly any number. Lower it.")
        return margin * abs(figure.value) / 100
    return margin


def _regex(source: str) -> Callable[[str], bool]:
    try:
        pattern = re.compile(source)
    except (re.error, OverflowError) as error:  # its message can quote the pattern
        place = f", at character {error.pos + 1}" if isinstance(error, re.error) and error.pos is not None else ""
        raise SetupError(f"`expected` is not a valid Python regular expression{place}. Mend it.") from None
    if pattern.search(""):
        raise SetupError("the regular expression matches an empty answer. Make it require something.")
    # The plain form lets a pattern ignore Markdown and typographic dashes; the raw one lets it ask for them.
    return lambda answer: bool(pattern.search(answer) or pattern.search(terms.plain(answer)))
