"""A reply as the bytes of one body or of a stream, in the host's dialect."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

from acceptance.simulator.dialects import put
from acceptance.simulator.model import Reply
from acceptance.simulator.request import Job

Json = dict[str, Any]

HOSTILE = "\x1b[2J\x1b]0;title\x07\x00\r\n\u202e<script>alert(1)</script>[bold red]]]>&{{7*7}}"


def event(body: object) -> bytes:
    return b"data: " + msgspec.json.encode(body) + b"\n\n"


@dataclass(frozen=True)
class Wire:
    job: Job
    reply: Reply
    prompt_tokens: int
    hits: int
    writes: int
    created: int = field(default_factory=lambda: int(time.time()))

    def body(self) -> bytes:
        reply, dialect = self.reply, self.job.dialect
        message: Json = {"role": "assistant", "content": "".join(reply.content) or (None if reply.calls else "")}
        if reasoning := "".join(reply.reasoning):
            message |= self._reasoning(reasoning)
        if reply.calls:
            message["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": "".join(call.arguments)},
                }
                for call in reply.calls
            ]
        body = self._envelope("chat.completion") | self._timings()
        body["choices"] = [{"index": 0, "message": message, "logprobs": None, "finish_reason": reply.finish}]
        if usage := self._usage(reply.tokens):
            body["usage"] = usage
        if "x_groq" in dialect.stream_usage:
            body["x_groq"] = {"id": self.job.id}
        return (b"\n\n" if dialect.blank_lines else b"") + msgspec.json.encode(body)

    def opening(self) -> bytes:
        """What a stream sends before its first token is made."""
        dialect = self.job.dialect
        data = f"{dialect.keep_alive}\n\n".encode() if dialect.keep_alive else b""
        if dialect.opening == "no_choices":
            filters = [{"prompt_index": 0, "content_filter_results": {}}]
            data += event(
                {"id": "", "object": "", "created": 0, "model": "", "choices": [], "prompt_filter_results": filters}
            )
        if dialect.opening != "none":
            data += event(self._chunk({"role": "assistant", "content": ""}))
        return data

    def chunks(self, steps: Iterator[int]) -> Iterator[tuple[int, bytes]]:
        """Each chunk, with the count of tokens made by then. `steps` says how many go into each."""
        dialect, made = self.job.dialect, 0
        for channel, tokens in enumerate(
            (self.reply.reasoning, self.reply.content, *(c.arguments for c in self.reply.calls))
        ):
            at = 0
            while at < len(tokens):
                taken = tokens[at : at + next(steps)]
                delta = self._delta(channel, "".join(taken), first=at == 0)
                if dialect.opening == "none":
                    delta["role"] = "assistant"
                at, made = at + len(taken), made + len(taken)
                chunk = self._chunk(delta)
                if "running" in dialect.stream_usage:
                    chunk["usage"] = self._usage(made)
                yield made, event(chunk) if any(taken) else b""
            if channel == 0 and tokens and dialect.closes_reasoning:
                yield made, event(self._chunk(self._reasoning("")))

    def closing(self) -> bytes:
        job, places = self.job, self.job.dialect.stream_usage
        last = self._chunk({}, None if job.settings.has("no_finish_reason") else self.reply.finish)
        chunks = [last]
        if usage := self._usage(self.reply.tokens):
            if "choice" in places:
                last["choices"][0]["usage"] = usage
            if "finish" in places or "running" in places:
                last["usage"] = usage
            if "x_groq" in places:
                last["x_groq"] = {"id": job.id, "usage": usage}
            if "asked" in places and job.chat.stream_options and job.chat.stream_options.include_usage:
                chunks.append(self._chunk({}) | {"choices": [], "usage": usage})
        if job.dialect.opening == "no_choices":  # such hosts also send a choice with no delta
            chunks.insert(
                0, self._chunk({}) | {"choices": [{"index": 0, "finish_reason": None, "content_filter_results": {}}]}
            )
        chunks[-1] |= self._timings()
        return b"".join(map(event, chunks)) + (b"data: [DONE]\n\n" if job.dialect.done else b"")

    def _delta(self, channel: int, text: str, first: bool) -> Json:
        if channel < 2:
            return {"content": text} if channel else self._reasoning(text)
        index = channel - 2
        call = self.reply.calls[index]
        part: Json = {"index": 0 if self.job.settings.has("tool_calls_share_index") else index}
        if first:
            part |= {"id": call.id, "type": "function", "function": {"name": call.name}}
        put(part, "function.arguments", text)
        return {"tool_calls": [part]}

    def _reasoning(self, text: str) -> Json:
        fields: Json = {self.job.dialect.reasoning_field: text}
        if self.job.dialect.reasoning_details:
            fields["reasoning_details"] = [{"type": "reasoning.text", "text": text, "index": 0}]
        return fields

    def _chunk(self, delta: Json, finish: str | None = None) -> Json:
        malformed = "malformed_chunks" in self.job.settings.faults
        chunk = self._envelope("text_completion" if malformed else "chat.completion.chunk")
        chunk["choices"] = [{"index": "first" if malformed else 0, "delta": delta, "finish_reason": finish}]
        return chunk

    def _envelope(self, kind: str) -> Json:
        settings, fingerprint = self.job.settings, self.job.dialect.fingerprint
        model = settings.other_model if "wrong_model" in settings.faults else settings.model
        fields: Json = {"id": f"chatcmpl-{self.job.id}", "object": kind, "created": self.created, "model": model}
        if fingerprint:
            fields["system_fingerprint"] = fingerprint.format(version=settings.engine_version)
        if "hostile_names" in settings.faults:
            fields |= {name: fields.get(name, "") + HOSTILE for name in ("id", "model", "system_fingerprint")}
        return fields

    def _timings(self) -> Json:
        if not self.job.dialect.timings or not (hits := self._reported_hits()):
            return {}
        return {"timings": {"cache_n": hits, "prompt_n": self.prompt_tokens - hits, "predicted_n": self.reply.tokens}}

    def _usage(self, output: int) -> Json | None:
        has, dialect, streamed = self.job.settings.has, self.job.dialect, self.job.chat.stream
        if has("usage_missing") or (streamed and has("stream_usage_missing")):
            return None
        if has("usage_wrong_types"):
            return {
                "prompt_tokens": "many",
                "completion_tokens": [output],
                "total_tokens": -1.5,
                "prompt_tokens_details": "none",
            }
        prompt, reasoning = self.prompt_tokens, min(self.reply.reasoning_tokens, output)
        if streamed and has("stream_usage_higher"):
            prompt += prompt // 4
        if streamed and has("reasoning_counted_twice"):
            output += reasoning
        total = prompt + output + (100 if has("usage_wrong_total") else 0)
        usage: Json = {"prompt_tokens": prompt, "completion_tokens": output, "total_tokens": total}
        for path in dialect.reasoning_count_fields:
            put(usage, path, reasoning)
        if self._hides_hits():
            return usage
        hits = self._reported_hits()
        if hits != 0 or dialect.hits_on_miss:
            for path in dialect.hit_fields:
                put(usage, path, hits)
        if dialect.miss_field:
            usage[dialect.miss_field] = None if hits is None else prompt - hits
        if dialect.write_field:
            put(usage, dialect.write_field, max(min(self.writes, prompt - (hits or 0)), 0))
        return usage

    def _hides_hits(self) -> bool:
        one_mode = "hits_unstreamed_only" if self.job.chat.stream else "hits_streamed_only"
        return self.job.settings.has("hits_absent", one_mode)

    def _reported_hits(self) -> int | None:
        has = self.job.settings.has
        if has("hits_null") or self._hides_hits():
            return None
        if has("hits_zero"):
            return 0
        if has("fake_hits"):
            return max(self.hits, self.prompt_tokens - 8)
        if has("hits_exceed_prompt") and self.hits:
            return self.prompt_tokens + self.hits
        return self.hits
