"""A real byte-pair tokenizer whose vocabulary is made here, so that nothing is downloaded."""

import base64
import codecs
import re
from array import array
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from acceptance.simulator.model.vocabulary import vocabulary

if TYPE_CHECKING:
    import tiktoken

# Kimi's rule for splitting text, which is the one assumed for any tiktoken.model file.
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]"
_ENDING = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_SPLIT = (
    rf"\p{{Han}}+|{_LEAD}{_UPPER}*{_LOWER}+{_ENDING}|{_LEAD}{_UPPER}+{_LOWER}*{_ENDING}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


_SEAM = re.compile(r"(?<=\w) (?=[^\W\d])")  # no token spans the gap before a space that opens a word
_SLICE_CHARS = 4_000
_LONGEST_SLICE = 25_000  # tiktoken overflows its stack on a far longer run of one kind of character


@cache
def encoding() -> "tiktoken.Encoding":
    import tiktoken  # here, so that settings can be read without it

    return tiktoken.Encoding("simulator", pat_str=_SPLIT, mergeable_ranks=vocabulary(), special_tokens={})


def write_tokenizer(path: Path) -> Path:
    """Writes the vocabulary as a tiktoken.model file, at `path` or inside it if that is a folder."""
    file = path / "tiktoken.model" if path.is_dir() else path
    file.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in vocabulary().items()))
    return file


def encode(text: str) -> "array[int]":
    tokens = array("I")
    for part in _slices(text):
        tokens += _encode_slice(part)
    return tokens


def count_tokens(text: str) -> int:
    return len(encode(text))


def decode(tokens: Sequence[int]) -> str:
    return encoding().decode(tokens, errors="ignore")


def pieces(text: str) -> list[str]:
    """The text of each token. A token that ends inside a character is empty, and a later one carries the character."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    return [decoder.decode(token) for token in encoding().decode_tokens_bytes(encode(text))]


@lru_cache(maxsize=2048)  # so that a warm prompt is quick in real time too
def _encode_slice(text: str) -> "array[int]":
    return array("I", encoding().encode_ordinary(text))


def _slices(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        seam = _SEAM.search(text, start + _SLICE_CHARS, start + _LONGEST_SLICE)
        end = seam.start() if seam else start + _LONGEST_SLICE
        yield text[start:end]
        start = end
