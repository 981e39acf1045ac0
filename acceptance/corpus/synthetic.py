"""Made-up text that reads like a contract, for when the buyer's own must not be sent."""

import hashlib
import random

from acceptance.corpus.corpus import Corpus
from acceptance.corpus.documents import Document

_PARTIES = ("supplier", "customer", "landlord", "tenant", "carrier", "auditor", "trustee", "contractor", "insurer")
_DUTIES = ("review", "approve", "deliver", "retain", "inspect", "renew", "publish", "return", "sign", "amend", "file")
_KINDS = ("annual", "revised", "written", "final", "monthly", "original", "certified", "interim", "detailed")
_THINGS = ("report", "invoice", "schedule", "notice", "permit", "estimate", "statement", "policy", "plan", "receipt")
_TIMES = (
    "before the end of each quarter",
    "as soon as the other party asks for it",
    "at its own cost and without delay",
    "unless both parties agree otherwise",
    "once the work on site is complete",
    "during normal business hours",
    "for as long as this agreement lasts",
)


def synthetic_text(chars: int, chance: random.Random) -> str:
    paragraphs, size = [], 0
    while size < chars:
        paragraphs.append(" ".join(_sentence(chance) for _ in range(chance.randint(2, 4))))
        size += len(paragraphs[-1]) + 2
    return "\n\n".join(paragraphs)


def synthetic_corpus() -> Corpus:
    text = synthetic_text(40_000, random.Random(0))
    return Corpus([Document("synthetic", text, hashlib.sha256(text.encode()).hexdigest())], [], None)


def _sentence(chance: random.Random) -> str:
    party, duty, kind, thing, time = map(chance.choice, (_PARTIES, _DUTIES, _KINDS, _THINGS, _TIMES))
    return f"The {party} shall {duty} the {kind} {thing} {time}."
