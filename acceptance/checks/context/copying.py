"""Can the model copy well enough for its misses to mean something? A very small one mixes up the names."""

from acceptance.checks.probing import Prober, asking
from acceptance.corpus.planted import invent_facts, plant, question_on
from acceptance.evidence import Evidence, Note

COPYING = "skill"  # the step, in whichever probe needed it
_FACTS, _QUESTIONS = 20, 10


class CopyScore(Note):
    """At one question at a time, on a short prompt. Measured only when a long prompt leaves a doubt."""

    stored_as = "Skill"

    right: float
    muddled: bool


def copy_score_in(evidence: Evidence) -> CopyScore | None:
    found = (evidence.observed(probe, CopyScore) for probe in ("sizing", "window", "sessions", "overflow"))
    return next(filter(None, found), None)


async def measure_copying(prober: Prober, output_tokens: int) -> CopyScore:
    if known := copy_score_in(prober.evidence):
        return known
    facts = invent_facts(_FACTS, prober.random)
    lines, right, muddled = "\n\n".join(plant([], facts)), 0, False
    for fact in prober.random.sample(facts, _QUESTIONS):
        question = asking(f"{lines}\n\n{question_on([fact])}", output_tokens=output_tokens)
        reply = (await prober.ask(COPYING, question)).reply
        if fact.is_in(f"{reply.reasoning}\n{reply.answer}"):
            right += 1
        elif muddled := any(other.is_in(reply.answer) for other in facts):
            break
    prober.note(score := CopyScore(right=right / _QUESTIONS, muddled=muddled))
    return score
