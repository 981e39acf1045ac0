"""Text to be copied, and what can become of it on the way.

Each sample is one that a capable model copies reliably. Trailing blanks, no-break spaces and combining accents are left
out, since models tidy those of their own accord.
"""

import random
import re
from collections.abc import Sequence

from acceptance.corpus.planted import invent_facts
from acceptance.corpus.synthetic import synthetic_text
from acceptance.endpoint.conversation import Conversation, User

PLAIN = "plain text"
KINDS = {
    "text in many scripts": {
        "accented letters": "Größe, señor, café, Łódź",
        "Chinese": "合同自签字之日起生效",
        "Japanese and Korean": "請求書を送ります 계약서를 보냅니다",
        "Cyrillic": "Договор вступил в силу",
        "Arabic": "تم توقيع العقد",
        "Devanagari": "काम पूरा हुआ",
    },
    "emoji": {"single emoji": "🚚 📦 🧾", "joined emoji": "👍🏽 👩‍💻"},
    "punctuation": {
        "quotes": 'she said "it\'s fine"',
        "backslashes": r"C:\new\table",
        "markup": "<b>a < b && c > d</b>",
        "escapes": "&amp; &#39; %20",
        "braces": '{{ name }} {% if x %} %s {"id": [1]}',
        "an event's framing": "data: [DONE]",
    },
    "layout": {
        "blank lines": "first line\n\nthird line",
        "indentation": "if x:\n    y = 1\n\treturn y",
        "repeated words": "ha ha ha ha ha 7777777777",
    },
}
SAMPLES = {PLAIN: "keeps locker"} | {name: text for kind in KINDS.values() for name, text in kind.items()}
SAMPLES |= {name: " ".join(kind.values()) for name, kind in KINDS.items()}
PREFIX = synthetic_text(5200, random.Random(0))  # longer than the 1,024 tokens at which most caches begin

# No model that copies the rest exactly does these time after time.
MECHANICAL = ("start_lost", "end_lost", "broken_characters")
_WRAPPING = re.compile(r"\A\s*```\w*\n|\n```\s*\Z|</?note_\d>")
_MISDECODED = re.compile("[ÂÃÐÑØÙàãåæçèêëìð][\x80-\xbf\u0152-\u2122]|\ufffd|\\?\\?\\?")


def invent_notes(chance: random.Random, *samples: str) -> list[str]:
    """Each lies between a made-up name and a number, so that no two are alike and both ends can be told."""
    facts = invent_facts(len(samples), chance)
    return [f"{fact.name} {SAMPLES[sample]} {fact.number}" for fact, sample in zip(facts, samples, strict=True)]


def tagged(notes: Sequence[str]) -> list[str]:
    return [f"<note_{number}>{note}</note_{number}>" for number, note in enumerate(notes, 1)]


def copy_question(count: int) -> str:
    names = ", ".join(f"note_{number}" for number in range(1, count + 1))
    return f"Copy the text of {names}, each from a new line. Copy exactly, leave out the tags, and write nothing else."


def plain_copy(notes: Sequence[str], stream: bool = False) -> Conversation:
    return Conversation([User("\n\n".join([*tagged(notes), copy_question(len(notes))]))], stream)


def copy_pattern(notes: Sequence[str]) -> str:
    return r"\s+".join(map(re.escape, notes))


def mismatch(notes: Sequence[str], answer: str) -> str | None:
    text, whole = _WRAPPING.sub("", answer).strip(), "\n".join(notes)
    if re.fullmatch(copy_pattern(notes), text):
        return None
    if _MISDECODED.search(text):
        return "broken_characters"
    missing = len(whole) - len(text)
    if 0 < missing < len(notes[0]) and whole.endswith(text):
        return "start_lost"
    if 0 < missing < len(notes[-1]) and whole.startswith(text):
        # A model may well leave off stray punctuation.
        return "end_lost" if re.search(r"\d", whole[len(text) :]) else "tail_lost"
    if all(note in text for note in notes):
        return "text_added"
    return "text_lost" if any(note[:6] not in text and note[-6:] not in text for note in notes) else "text_changed"
