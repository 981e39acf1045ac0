"""A real byte-pair tokenizer whose vocabulary is made here, so that nothing is downloaded."""

import base64
import codecs
import re
from array import array
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase, digits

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

_WORDS = """
about above access account across after again against agree agreement allow also amount annual another answer apply
area around available away back base because been before begin being believe below best between board both bring build
business call care carry case cash cause change charge check claim clause clear close code come company complete
condition consent continue contract control copy cost could court cover credit current customer damage data date days
default deliver different document does down during each early effect either employee enough estimate even event every
except expect fact fail financial find first fiscal five follow force form four from full further general give good
great group half hand have help here high hold hour house however include income increase information insurance
interest into issue item just keep know large last later lease least leave less level liability life like limit line
little long look loss made make manage many market material mean might million money month more most much must name
need never next note notice number obligation office often once only open operation order other over part parties party
payment people perform period person place plan point possible power price process product property provide public
purpose quarter question rate read reason reasonable receive record remain rent report request require respect result
return revenue review right risk sales same section security service several shall share should show side since small
some state statement still stock subject such supplier support system take tenant term than that their them then there
these they thing think third this those three through time together total under unless until upon used value very want
water week well were what when where whether which while whole whose will with within without word work world would
write writing written year your
"""
_ENDINGS = "tion tions ation ations ment ments ness able ance ence ical ally ities ings ting ture sion ated ative ously"

_SEAM = re.compile(r"(?<=\w) (?=[^\W\d])")  # no token spans the gap before a space that opens a word
_SLICE_CHARS = 4_000
_LONGEST_SLICE = 25_000  # tiktoken overflows its stack on a far longer run of one kind of character


def _vocabulary() -> dict[bytes, int]:
    def spelled(*alphabets: str) -> list[str]:
        return ["".join(letters) for letters in product(*alphabets)]

    lower, upper = ascii_lowercase, ascii_uppercase
    words = [" " + form for word in _WORDS.split() for form in (word, word + "s", word.title())] + _ENDINGS.split()
    entries = [word[:end] for word in words for end in range(2, len(word) + 1)]
    for start in ((" ", lower), (" ", upper), (upper, lower), (lower, lower), (digits, digits)):
        entries += spelled(*start) + spelled(*start, digits if digits in start else lower)
    entries += spelled(" ", lower, lower, lower) + spelled(" ", upper, "aehilnoru", lower) + spelled(upper, upper)
    entries += spelled(" ", "bcdfghlmnprstvw", "aeiou", "acdeilmnprstv", "aeilnost")
    entries += ["\n\n", ".\n", ".\n\n", "  ", "    ", "--", "##", '":', '",', '{"', '"}', *spelled(" ", '"($&|=-{')]
    # The lowest rank merges first. Long entries lead, so a word is eaten from its start in the largest bites.
    ordered = sorted(dict.fromkeys(entries), key=lambda entry: (entry[0] != " ", -len(entry)))
    tokens = [bytes([byte]) for byte in range(256)] + [entry.encode() for entry in ordered]
    return {token: rank for rank, token in enumerate(tokens)}


@cache
def encoding() -> tiktoken.Encoding:
    return tiktoken.Encoding("simulator", pat_str=_SPLIT, mergeable_ranks=_vocabulary(), special_tokens={})


def write_tokenizer(path: Path) -> Path:
    """Writes the vocabulary as a tiktoken.model file, at `path` or inside it if that is a folder."""
    file = path / "tiktoken.model" if path.is_dir() else path
    file.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in _vocabulary().items()))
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
