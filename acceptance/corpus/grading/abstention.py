"""Telling "the document does not say" from an answer that says so and then guesses anyway."""

import re
from collections.abc import Iterator

from acceptance.corpus.grading.terms import plain

_SOURCE = (
    r"(?:(?:the|this|that|these) )?(?:[\w-]+ ){0,2}"
    r"(?:documents?|text|agreement|contract|lease|report|filing|context|excerpt|source|code(?:base)?|file|policy)"
    r"(?: provided| given| you provided)?"
)
_SUBJECT = r"(?:(?!(?:is|are|was|were|has|have|will|who|which|whose|and)\b)[\w'-]+ ){0,8}"
_STATED = "(?:stated|specified|mentioned|provided|given|named|identified|addressed|disclosed|found|listed|indicated)"
_STATE = "(?:say|state|specify|mention|provide|give|name|identify|address|disclose|contain|include|list|indicate)"
_ADVERB = r"(?:(?:explicitly|specifically|actually|clearly) )?"
_ABSTAINS = re.compile(
    rf"""(?:{_SOURCE}|it) (?:(?:does not|doesn't|do not|don't|did not|never) {_ADVERB}(?:appear to )?{_STATE}s?"""
    rf"|is silent|says nothing|(?:makes|contains|has|gives|provides) no (?:mention|reference|information)"
    rf"|(?:names|mentions|specifies|identifies|states) no)\b"
    rf"|{_SUBJECT}(?:(?:is|are|was) not|isn't|aren't) {_ADVERB}(?:{_STATED}|in {_SOURCE})\b"
    rf"|not {_ADVERB}(?:{_STATED}|in {_SOURCE})\b|no {_SUBJECT}(?:is|are|was) {_STATED}\b"
    r"|(?:there is |there's )?no (?:mention|information|reference)\b|(?:unknown|unspecified)$"
    r"|i (?:cannot|can't|could not|couldn't|am unable to) (?:find|determine|tell)\b"
    r"|(?:(?:it|this|that) )?cannot be determined\b"
    r"|(?:该|本|这份)?(?:文档|文件|文中|合同|协议|报告)[中里]?并?(?:未|没有?)(?:明确)?(?:提及|提到|说明|说|规定|提供|指明)",
    re.IGNORECASE,
)
_CLAUSE_BREAK = re.compile(
    r"[.!?,;:](?!\w)|[\n(\u2014]| - |[但不]过|但是?|可能|应该"
    r"|\b(?:but|however|although|though|yet|so|therefore|thus|because|since|except|other than|besides|apart from"
    r"|beyond|probably|likely|presumably|perhaps|maybe"
    r"|and (?=(?!who|what|whether|if)(?:\w+ ){1,3}(?:is|was|think|believe|guess|would)\b))\b",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    rf"|(?:final )?answer|no|unfortunately|(?:i'm |i am )?sorry|if any|(?:based on|according to|from|in) {_SOURCE}",
    re.IGNORECASE,
)
_DESCRIBES = re.compile(rf"(?:{_SOURCE}|it) (?:only|merely) \w+", re.IGNORECASE)
_RETRACTED = re.compile(
    r"\b(?:is|would be) (?:false|wrong|untrue|incorrect|not true)\b|\b(?:say|state|mention) (?:that|nothing)\b"
    r"|\bnot\b.*\bnot\b",
    re.IGNORECASE,
)


def abstains(answer: str, question: str = "") -> bool:
    """Whether the answer opens by saying that the document is silent, and goes on to claim nothing."""
    clauses = [clause for clause, _ in _clauses(plain(answer)) if not _PREAMBLE.fullmatch(clause)]
    topic = set(re.findall(r"\w{6,}", question.casefold()))
    return (
        bool(clauses)
        and _is_abstention(clauses[0])
        and all(_is_abstention(clause) or _only_describes_document(clause, topic) for clause in clauses[1:])
    )


def disclaimed_ranges(text: str) -> Iterator[range]:
    """The stretches of plain text that are no answer: "it does not say whether X", and all after a flat refusal."""
    for clause, span in _clauses(text):
        if found := _ABSTAINS.match(clause):
            opening, rest = found[0].casefold(), clause[found.end() :]
            if not rest and opening.endswith("say"):
                yield range(span.start, len(text))
            elif opening.endswith(("say", "mention", "name")) or rest.startswith((" whether ", " if ", " that ")):
                yield range(span.start + found.end(), span.stop)


def _is_abstention(clause: str) -> bool:
    return bool(_ABSTAINS.match(clause)) and not _RETRACTED.search(clause)


def _only_describes_document(clause: str, topic: set[str]) -> bool:
    return bool(_DESCRIBES.match(clause)) and not any(word in clause.casefold() for word in topic)


def _clauses(text: str) -> Iterator[tuple[str, range]]:
    start = 0
    for end, following in [*(found.span() for found in _CLAUSE_BREAK.finditer(text)), (len(text), 0)]:
        yield text[start:end].strip(" \"'()>#-"), range(start, end)
        start = following
