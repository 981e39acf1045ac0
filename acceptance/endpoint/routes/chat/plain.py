"""The chunk that carries text and nothing else. Decoding it by type is several times faster than as a dictionary.

A field that is not listed here, or that holds anything of note, sends a chunk the long way.
"""

import msgspec


class _Strict(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    pass


class PlainDelta(_Strict):
    content: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    role: str | None = None
    tool_calls: None = None


class _Choice(_Strict):
    delta: PlainDelta
    index: int = 0
    finish_reason: None = None
    logprobs: None = None
    matched_stop: None = None
    stop_reason: None = None
    token_ids: None = None


class PlainChunk(_Strict):
    choices: tuple[_Choice]
    id: str | None = None
    object: str | None = None
    created: int = 0
    model: str | None = None
    system_fingerprint: str | None = None
    service_tier: str | None = None
    obfuscation: str | None = None
    usage: None = None


_NEWLINE = ord("\n")
_decode = msgspec.json.Decoder(PlainChunk).decode


def plain_chunk(line: bytes) -> PlainChunk | None:
    try:
        chunk = _decode(line)
    except (msgspec.DecodeError, ValueError):
        return None
    # JSON may span lines, and an event's data may not.
    return None if chunk.object == "error" or _NEWLINE in line else chunk
