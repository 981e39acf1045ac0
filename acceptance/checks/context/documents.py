"""Do the buyer's documents fit? Counted as cheaply as the answer allows."""

from typing import Literal

from acceptance.checks.context.judge import judge_served
from acceptance.checks.context.probe import WINDOW, Promise, verified_window
from acceptance.checks.context.reader import Reader
from acceptance.checks.context.sizing import count_text
from acceptance.checks.context.terms import likely_window
from acceptance.checks.contract import Contract
from acceptance.checks.probing import Cost, Inputs, Probe, Prober
from acceptance.corpus.prompts import question_turns
from acceptance.errors import Stopped
from acceptance.evidence import Evidence, Note, Record
from acceptance.findings import Outcome

_SLICES = 64
_NEAR = (0.7, 1.3)  # a sampled size this near the limit is counted in full


class Size(Record):
    document: str
    tokens: int  # with the instructions and the longest question
    basis: Literal["at_most", "tokenizer", "sampled", "counted"]


class Sizes(Note):
    stored_as = "Sizes"

    room: int
    sizes: tuple[Size, ...]


def _room(contract: Contract, window: int) -> int:
    return min(contract.provider.max_output_tokens, window // 4)


def _prompts(inputs: Inputs) -> dict[str, str]:
    corpus, prompts = inputs.corpus, {}
    for document in corpus.documents:
        question = max((q.text for q in corpus.questions if q.document == document.name), key=len, default="")
        turns = question_turns(document, question, corpus.system_prompt)
        prompts[document.name] = "\n\n".join(turn.text for turn in turns)
    return prompts


async def _measure(prober: Prober) -> None:
    Reader.of(prober)
    window = verified_window(prober.evidence)
    if not window:
        raise Stopped("no_window", "No window was verified; see context.served.")
    room, base = _room(prober.contract, window), (await count_text(prober, "")).usage.prompt or 0

    async def count(text: str) -> int:
        exchange = await count_text(prober, text)
        if not exchange.usage.prompt:
            raise Stopped(exchange.failure or "usage", f"Counting a document got {exchange.ending} and no count.")
        return exchange.usage.prompt - base

    async def size_of(name: str, text: str) -> Size:
        if prober.tokenizer.exact:
            return Size(document=name, tokens=base + prober.tokenizer.count(text), basis="tokenizer")
        size = len(text.encode())
        if base + size + room <= window:
            return Size(document=name, tokens=base + size, basis="at_most")
        piece = max(1, (window - base - room) * len(text) // size * 3 // 4)  # characters that are sure to fit
        stride, width = -(-len(text) // _SLICES), max(1, piece // 4 // _SLICES)
        sample = "".join(text[start : start + width] for start in range(0, len(text), stride))
        tokens = base + await count(sample) * len(text) // len(sample)
        if not _NEAR[0] <= (tokens + room) / window <= _NEAR[1]:
            return Size(document=name, tokens=tokens, basis="sampled")
        counts = [await count(text[start : start + piece]) for start in range(0, len(text), piece)]
        return Size(document=name, tokens=base + sum(counts), basis="counted")

    prober.note(Sizes(room=room, sizes=tuple([await size_of(*prompt) for prompt in _prompts(prober).items()])))


def _estimate(inputs: Inputs) -> Cost:
    window, costs = likely_window(inputs.contract), [inputs.small(1, prompt=20, answer=0)]
    for text in [] if inputs.tokenizer.exact else _prompts(inputs).values():
        if len(text) > window - _room(inputs.contract, window):
            tokens = inputs.tokenizer.count(text)
            costs.append(Cost(1, window // 20 + (tokens if _NEAR[0] <= tokens / window <= _NEAR[1] else 0)))
    return Cost.total(costs)


DOCUMENTS = Probe("documents", _measure, _estimate, weekly=True)


def judge_documents(evidence: Evidence, contract: Contract) -> Outcome:
    measured, promise = evidence.observed(DOCUMENTS.name, Sizes), evidence.observed(WINDOW.name, Promise)
    assert measured
    assert promise
    window, room = verified_window(evidence), measured.room
    longest = max(measured.sizes, key=lambda size: size.tokens)
    about = {"at_most": "at most ", "sampled": "about "}.get(longest.basis, "")
    too_long = [size for size in measured.sizes if size.tokens + room > window]
    fitting = f"{len(measured.sizes) - len(too_long)} of {len(measured.sizes)} fit"
    seen = (
        f"The longest, {longest.document}, takes {about}{longest.tokens:,} tokens and {room:,} more to answer, "
        f"in a verified window of {window:,}."
    )
    figures = {
        "room": room,
        "documents": [size.model_dump() | {"fits": size not in too_long} for size in measured.sizes],
    }
    cited = evidence.exchanges(DOCUMENTS.name)
    if not too_long:
        return Outcome("pass", fitting, f"Every document fits. {seen}", cited, figures=figures)
    if longest.tokens + room <= promise.window and judge_served(evidence, contract).status == "inconclusive":
        summary = f"{seen} Settle context.served first, so that the whole window is verified."
        return Outcome("inconclusive", fitting, summary, cited, "no_window", figures=figures)
    names = ", ".join(size.document for size in too_long[:5]) + (" and more" if len(too_long) > 5 else "")
    summary = f"Too long: {names}. {seen}"
    if longest.tokens + room <= promise.window:
        return Outcome("fail", fitting, summary, cited, "limit_too_low", figures=figures)
    note = "That is more than the contract asks of the host: raise context.min_tokens, or split the document."
    return Outcome("fail", fitting, summary, cited, "document_too_long", [note], figures)
