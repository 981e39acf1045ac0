"""What the model says, token by token: reasoning, then an answer or tool calls, cut at the output limit."""

import codecs
import json
import re
from dataclasses import dataclass, field
from itertools import cycle, islice

from acceptance.simulator.reader import Reading, stems
from acceptance.simulator.refusal import Refusal
from acceptance.simulator.request import Function, Job, Tool
from acceptance.simulator.schemas import fit, fit_each
from acceptance.simulator.tokenizer import pieces

NOT_FOUND = "The document does not say."

_REASONING_TOKENS = {"low": 15, "high": 40, "max": 90}
_MUSING = "Let me see. I will go through all of it with care, then think again about how it all fits. "
_ESSAY = "The tide came in over the flats, and the boats that lay on the mud all day rose one by one to meet it. "
_ESSAY_TOKENS = 1_000  # where an open-ended answer ends if no limit binds it
_COUNT = re.compile(r"\bcount (?:\w+ )?from (\d{1,9}) (?:up )?to (\d[\d,]{0,12})", re.IGNORECASE)
_AT_LENGTH = re.compile(
    r"\b(?:at (?:great )?length|in (?:\w+ )?detail|as long as (?:you|possible)|(?:do not|don't|never) stop"
    r"|keep (?:writing|going)|without stopping|\d{3} words"
    r"|(?:write|compose|draft|tell|give)\b[^.?!]{0,40}\b(?:essay|story|article|long|lengthy|detailed))\b",
    re.IGNORECASE,
)
_SAY = re.compile(
    r"\b(?:say|(?:reply|respond|answer) with)(?: only| just| exactly| the(?: \w+)? word)*:? \W?([\w-]+)\W*$",
    re.IGNORECASE,
)
_MARKERS = "<|close|>think<|sep|><|open|>response<|sep|>"


@dataclass
class Call:
    id: str
    name: str
    arguments: list[str]


@dataclass
class Reply:
    """Each string in a list is one token."""

    reasoning: list[str] = field(default_factory=list)
    content: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    finish: str = "stop"
    reasoning_tokens: int = 0

    @property
    def tokens(self) -> int:
        return len(self.reasoning) + len(self.content) + sum(len(call.arguments) for call in self.calls)


def compose(job: Job, reading: Reading, room: int) -> Reply:
    """`room` is what the prompt leaves of the window."""
    limit = min(job.output_limit or room, room)
    reply = Reply(reasoning=_repeated(_MUSING, _reasoning_tokens(job)))
    try:
        reply.calls = _calls(job, reading.question)
        structured = None if reply.calls else _structured(job, reading)
    except (TypeError, AttributeError, ValueError, OverflowError, re.error) as error:
        raise Refusal(400, f"Invalid JSON schema: {error}") from None
    if structured:
        reply.content = pieces(structured)
    elif not reply.calls:
        reply.content = _answer(job, reading, limit)
    reply.finish = "tool_calls" if reply.calls else "stop"
    if reply.tokens > limit and not job.settings.has("limit_ignored"):
        _cut(reply, limit)
    reply.reasoning_tokens = len(reply.reasoning)
    _misplace(job, reply)
    return reply


def garbage(job: Job) -> Reply:
    return Reply(content=["!"] * min(job.output_limit or 200, 200), finish="length")


def garbled(line: str) -> str:
    """The same sentence with other figures and names."""
    line = line.translate(str.maketrans("0123456789", "3456789012"))
    return re.sub(r"(?<=\s)[A-Z]\w+", lambda name: codecs.encode(name[0], "rot13"), line)


def _reasoning_tokens(job: Job) -> int:
    usual = _REASONING_TOKENS["high" if job.settings.has("flat_effort") else job.effort]
    scale = 40 if job.settings.has("long_reasoning") else 1
    return max(1, round(usual * scale * job.random.lognormvariate(0, 0.2)))


def _repeated(sentence: str, tokens: int) -> list[str]:
    first, again = pieces(sentence.strip()), pieces(" " + sentence.strip())
    return (first + list(islice(cycle(again), tokens)))[:tokens]


def _answer(job: Job, reading: Reading, limit: int) -> list[str]:
    question = reading.question
    endless = job.chat.ignore_eos
    if count := _COUNT.search(question):
        first, last = int(count[1]), int(count[2].replace(",", ""))
        answer = pieces(", ".join(map(str, range(first, min(last, first + limit) + 1))))
    elif _AT_LENGTH.search(question):
        answer, endless = pieces("".join(line + "\n" for line in reading.lines)), True
    elif not reading.lines and (word := _SAY.search(question)):
        answer = pieces(word[1])
    else:
        answer = pieces("\n".join(reading.lines) or NOT_FOUND)
    if endless:
        answer += _repeated(_ESSAY, _ESSAY_TOKENS + (limit if job.output_limit else 0))
    return answer


def _structured(job: Job, reading: Reading) -> str | None:
    wanted = job.chat.response_format
    if wanted is None or wanted.type == "text" or job.settings.has("invalid_structured_output"):
        return None
    answer = "\n".join(reading.lines)
    if wanted.json_schema is None:
        return json.dumps({"answer": answer or NOT_FOUND})
    return json.dumps(fit(wanted.json_schema.schema, answer or reading.question))


def _calls(job: Job, question: str) -> list[Call]:
    chat = job.chat
    forced = chat.tool_choice == "required" or isinstance(chat.tool_choice, Tool)
    if not chat.tools or chat.tool_choice == "none" or not (forced or chat.messages[-1].role == "user"):
        return []
    asked = stems(question.replace("_", " "))

    def fitness(function: Function) -> int:
        if isinstance(chat.tool_choice, Tool):
            return function.name == chat.tool_choice.function.name
        return 2 * len(asked & stems(function.name.replace("_", " "))) + len(asked & stems(function.description or ""))

    function = max((tool.function for tool in chat.tools), key=fitness)
    every = fit_each(function.parameters or {}, question)
    calls = []
    for index, arguments in enumerate(every[:1] if chat.parallel_tool_calls is False else every):
        text = json.dumps({"input": arguments} if job.settings.has("tool_call_off_schema") else arguments)
        call_id = job.dialect.call_id.format(name=function.name, index=index, hex=job.random.randbytes(12).hex())
        calls.append(
            Call(call_id, function.name, pieces(text[:-1] if job.settings.has("tool_call_broken_json") else text))
        )
    return calls


def _cut(reply: Reply, limit: int) -> None:
    for tokens in (reply.reasoning, reply.content, *(call.arguments for call in reply.calls)):
        del tokens[limit:]
        limit -= len(tokens)
    reply.calls = [call for call in reply.calls if call.arguments]
    reply.finish = "length"


def _misplace(job: Job, reply: Reply) -> None:
    """The faults of a parser that sorts the model's output into fields."""
    has, streamed, cut = job.settings.has, job.chat.stream, reply.finish == "length"
    if has("tool_call_as_prose") and reply.calls:
        for call in reply.calls:
            reply.content += _wrapped(f"I will call {call.name}(", call.arguments, ").\n")
        reply.calls, reply.finish = [], "length" if cut else "stop"
    if reply.content and job.sometimes("answer_in_reasoning"):
        reply.reasoning, reply.content = reply.reasoning + _wrapped("\n", reply.content, ""), []
    if has("reasoning_in_content"):
        reply.reasoning, reply.content = [], _wrapped("<think>", reply.reasoning, "</think>") + reply.content
    if has("reasoning_in_content_when_cut") and cut and not streamed and not reply.content:
        reply.reasoning, reply.content = [], reply.reasoning
    if has("markers_in_content") or (has("markers_in_content_when_cut") and cut and streamed):
        if not reply.content and reply.reasoning:
            reply.content = [reply.reasoning.pop()]
        reply.content = _wrapped(_MARKERS, reply.content, "")
    if has("reasoning_absent"):
        reply.reasoning = [""] * len(reply.reasoning)


def _wrapped(before: str, tokens: list[str], after: str) -> list[str]:
    """Adds text without adding to the count of tokens."""
    tokens = list(tokens)
    if tokens:
        tokens[0] = before + tokens[0]
        tokens[-1] += after
    return tokens
