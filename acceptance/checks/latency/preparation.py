"""Everything before the clock starts: choosing the prompts, having them counted, and warming the cache."""

import random
from dataclasses import dataclass
from typing import Any

from acceptance.checks.latency.terms import Workload
from acceptance.checks.probing import Outlook, Prober
from acceptance.corpus.documents import Document
from acceptance.corpus.synthetic import synthetic_text
from acceptance.endpoint.request import Request
from acceptance.errors import Stopped
from acceptance.evidence import Exchange, Record
from acceptance.load.prompts import OPEN_QUESTION, Prompt

PRIME, CALIBRATE = "prime", "calibrate"
CALIBRATION_CHARS = (200, 4_000)
TINY_OUTPUT = 16
_AROUND_TOKENS = 100  # the template, the instructions and the question
_CHARS_PER_TOKEN = 5.5  # of the made-up text, for a host that counts nothing
_WHOLE_SHARE = 0.8
_REFUSALS = ("overflow", "size_cap", "refused")
_INSTRUCTIONS = "Write at length."


class Unfit(Record):
    """Prompts that the host refused as too long, and that were left out."""

    tokens: list[int]


@dataclass(frozen=True)
class Scale:
    """How the host counts made-up text."""

    overhead: float = _AROUND_TOKENS
    chars_per_token: float = _CHARS_PER_TOKEN
    counted: bool = False

    @classmethod
    def between(cls, short: Exchange, long: Exchange) -> "Scale":
        few, many = short.usage.prompt, long.usage.prompt
        chars = CALIBRATION_CHARS[1] - CALIBRATION_CHARS[0]
        if not few or not many or not 1 <= chars / max(1, many - few) <= 10:
            return cls()
        return cls(few - CALIBRATION_CHARS[0] * (many - few) / chars, chars / (many - few), counted=True)

    def chars(self, tokens: int) -> int:
        return max(0, round((tokens - self.overhead) * self.chars_per_token))


def chosen_documents(outlook: Outlook, workload: Workload) -> list[Document]:
    """All of them, or an even spread of sizes when there are more documents than requests."""
    documents = outlook.corpus.documents
    if not workload.requests or workload.requests >= len(documents):
        return documents
    by_size = sorted(documents, key=lambda document: -len(document.text))
    return [by_size[index * len(documents) // workload.requests] for index in range(workload.requests)]


def likely_sizes(outlook: Outlook, workload: Workload) -> list[int]:
    if workload.synthetic_sizes:
        return list(workload.synthetic_sizes)
    around = _AROUND_TOKENS + outlook.tokenizer.count(outlook.corpus.system_prompt or "")
    return [around + outlook.tokenizer.count(document.text) for document in chosen_documents(outlook, workload)]


def is_cut(counted: Any, sent: Any) -> Any:
    """Of token counts, or of columns of them."""
    return counted < _WHOLE_SHARE * sent - _AROUND_TOKENS


def primings(workload: Workload) -> int:
    """Some caches serve a document only from its third request on."""
    return 2 if workload.cache == "warm" else 1


async def prepare(prober: Prober, workload: Workload) -> list[Prompt]:
    if workload.synthetic_sizes:
        scale = Scale.between(*[await calibrate(prober, workload, chars) for chars in CALIBRATION_CHARS])
        return await prime(prober, workload, synthetic_prompts(prober, workload, scale))
    return await prime(prober, workload, document_prompts(prober, workload))


async def calibrate(prober: Prober, workload: Workload, chars: int) -> Exchange:
    prober.progress("sizing the prompts")
    return (await prober.endpoint.ask(prober.name, CALIBRATE, yardstick(prober, workload, chars))).exchange


def yardstick(prober: Prober, workload: Workload, chars: int, output_tokens: int = TINY_OUTPUT) -> Request:
    brief = workload.model_copy(update={"output_tokens": min(output_tokens, workload.output_tokens)})
    return _made_up(prober, brief, chars, chars // 4).request(0, prober.random)


def synthetic_prompts(prober: Prober, workload: Workload, scale: Scale) -> list[Prompt]:
    prompts = [_made_up(prober, workload, scale.chars(tokens), tokens) for tokens in workload.synthetic_sizes]
    return [prompt.counted(prompt.tokens) if scale.counted else prompt for prompt in prompts]


def document_prompts(prober: Prober, workload: Workload) -> list[Prompt]:
    corpus, prompts = prober.corpus, []
    for document, tokens in zip(chosen_documents(prober, workload), likely_sizes(prober, workload), strict=True):
        questions = tuple(question.text for question in corpus.questions if question.document == document.name)
        system_prompt = corpus.system_prompt or (None if questions else _INSTRUCTIONS)
        prompts.append(_prompt(prober, workload, document, questions or (OPEN_QUESTION,), system_prompt, tokens))
    return prompts


async def prime(prober: Prober, workload: Workload, prompts: list[Prompt]) -> list[Prompt]:
    """Sends each prompt untimed, to learn its size and whether it fits. Returns those that do."""
    fit, unfit = [], []
    names = [None] * len(prompts) if workload.synthetic_sizes else [d.name for d in chosen_documents(prober, workload)]
    for number, (prompt, name) in enumerate(zip(prompts, names, strict=True), 1):
        prober.progress(f"priming {number} of {len(prompts)}")
        for turn in range(primings(workload)):
            exchange = (await prober.endpoint.ask(prober.name, PRIME, prompt.request(turn, prober.random))).exchange
            if exchange.failure in _REFUSALS:
                break
            sure = prober.tokenizer.exact if name else bool(prompt.stencil.request.input_tokens)
            # A size that we are sure of outlasts a count far below it, so that the judge sees the cut.
            if (count := exchange.usage.prompt) and not (sure and (not name or is_cut(count, prompt.tokens))):
                prompt = prompt.counted(count)
        if exchange.failure in _REFUSALS:
            unfit.append(prompt.tokens)
            prober.journal.confide("unfit", {"probe": prober.name, "document": name, "exchange": exchange.id})
        else:
            fit.append(prompt)
    if not fit:
        raise Stopped(
            "does_not_fit",
            f"No prompt of this workload was accepted: one of about {unfit[-1]:,} tokens, with an output limit of "
            f"{workload.output_tokens:,}, got {exchange.ending}. "
            "Use shorter prompts, or mend the workload's output_tokens, reasoning_effort or ignore_eos.",
        )
    prober.note(Unfit(tokens=unfit))
    return fit


def _made_up(prober: Prober, workload: Workload, chars: int, tokens: int) -> Prompt:
    text = synthetic_text(chars, random.Random(0))[:chars]
    return _prompt(prober, workload, Document("synthetic", text, ""), (OPEN_QUESTION,), _INSTRUCTIONS, tokens)


def _prompt(
    prober: Prober,
    workload: Workload,
    document: Document,
    questions: tuple[str, ...],
    system_prompt: str | None,
    tokens: int,
) -> Prompt:
    return Prompt.of(
        prober.endpoint,
        document,
        questions,
        system_prompt,
        tokens,
        workload.cache == "warm",
        prober.random,
        output_tokens=workload.output_tokens,
        effort=workload.reasoning_effort,
        fields={"ignore_eos": True} if workload.ignore_eos else None,
    )
