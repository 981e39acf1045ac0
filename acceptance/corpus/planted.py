"""Facts that no model can know, planted in a prompt to see what arrives. Copying a line is enough to answer."""

import random
import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, product

_OPENINGS = ("Bra", "Cor", "Del", "Fen", "Gal", "Hol", "Jor", "Kel", "Lum", "Mar", "Nor", "Pel", "Ros", "Tam", "Vel")
_MIDDLES = ("a", "e", "i", "o", "u")
_ENDINGS = ("dwick", "mont", "stead", "borne", "field", "garth", "holm", "lund", "rick", "thorpe", "vane", "worth")
_NAMES = ["".join(parts) for parts in product(_OPENINGS, _MIDDLES, _ENDINGS)]
_NUMBER = re.compile(r"(?<!\d)(?=([0-9]{3})[, ]?([0-9]{3})(?!\d))")  # a lookahead, since two may overlap


@dataclass(frozen=True)
class Fact:
    name: str
    number: int

    @property
    def line(self) -> str:
        return f"The locker number of {self.name} is {self.number}."

    def is_in(self, text: str) -> bool:
        return any(int(high + low) == self.number for high, low in _NUMBER.findall(text))


def invent_names(count: int, chance: random.Random) -> list[str]:
    return chance.sample(_NAMES, count)


def facts_about(names: Sequence[str], chance: random.Random) -> list[Fact]:
    return list(map(Fact, names, chance.sample(range(100_000, 1_000_000), len(names))))


def invent_facts(count: int, chance: random.Random) -> list[Fact]:
    return facts_about(invent_names(count, chance), chance)


def question_on(facts: Sequence[Fact]) -> str:
    if len(facts) == 1:
        return f"What is the locker number of {facts[0].name}?"
    # In alphabetical order, so that a reply that stops early loses facts at every depth alike.
    names = ", ".join(sorted(fact.name for fact in facts))
    return f"What is the locker number of each of these: {names}? Give one line for each, and leave out any not stated."


def plant(passages: Sequence[str], facts: Sequence[Fact]) -> list[str]:
    """The facts at even depths, in order, with the first before all passages and the last after them."""
    starts = [0, *accumulate(len(passage) + 2 for passage in passages)]
    planted = list(passages)
    for index in reversed(range(len(facts))):
        depth = index / max(1, len(facts) - 1)
        planted.insert(bisect_left(starts, depth * starts[-1]), facts[index].line)
    return planted


def short_question(fact: Fact) -> str:
    return f"{fact.line}\n\n{question_on([fact])}"


def long_question(chance: random.Random) -> str:
    """Its answer takes a few hundred tokens."""
    facts = invent_facts(20, chance)
    return "\n".join(fact.line for fact in facts) + f"\n\n{question_on(facts)}"


def puzzle(chance: random.Random) -> str:
    """It takes some thought."""
    facts = invent_facts(4, chance)
    question = (
        f"Which two of {', '.join(fact.name for fact in facts)} have the locker numbers that lie closest together, "
        "and is the sum of all four divisible by 7?"
    )
    return "\n".join(fact.line for fact in facts) + f"\n\n{question}"
