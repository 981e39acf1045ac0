"""Can the model bear witness? A very small one mixes up the names, and then its misses show nothing."""

from acceptance.checks.probing import Prober, user
from acceptance.corpus.planted import invent_facts, plant, question_on
from acceptance.evidence import Evidence, Record

SKILL = "skill"  # the step, in whichever probe needed it
_FACTS, _QUESTIONS = 20, 10


class Skill(Record):
    """At one question at a time, on a short prompt. Measured only when a long prompt leaves a doubt."""

    right: float
    muddled: bool


def skill_in(evidence: Evidence) -> Skill | None:
    found = (evidence.observed(probe, Skill) for probe in ("sizing", "window", "sessions", "overflow"))
    return next(filter(None, found), None)


async def measure_skill(prober: Prober, output_tokens: int) -> Skill:
    if known := skill_in(prober.evidence):
        return known
    facts = invent_facts(_FACTS, prober.random)
    lines, right, muddled = "\n\n".join(plant([], facts)), 0, False
    for fact in prober.random.sample(facts, _QUESTIONS):
        reply = (
            await prober.ask(SKILL, [user(f"{lines}\n\n{question_on([fact])}")], output_tokens=output_tokens)
        ).reply
        if fact.is_in(f"{reply.reasoning}\n{reply.answer}"):
            right += 1
        elif muddled := any(other.is_in(reply.answer) for other in facts):
            break
    prober.note(skill := Skill(right=right / _QUESTIONS, muddled=muddled))
    return skill
