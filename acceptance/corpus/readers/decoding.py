"""Bytes to text, in the encodings that people's files really have."""

import codecs
import re

from acceptance.corpus.readers.files import Extracted, Unreadable

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE_BYTES = 1 << 18
_LATIN = ("cp1252", "cp1250", "mac_roman", "cp850")  # the likeliest first
_OTHER = ("gb18030", "big5", "cp932", "euc_jp", "cp949", "cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp874")
_CONTROL = re.compile(rb"[\x00-\x06\x0e-\x19]")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
# What the wrong Latin code page leaves behind: a hole, a symbol inside a word, or a capital after a small letter.
_GARBLE = re.compile(
    "\ufffd|(?<=[A-Za-z])[^\\w\x00-\x7f\xa0\xad\xb4\xb7\u2013\u2014\u2019\u2026](?=[A-Za-z])"
    "|[\xb2\xb3\xb9\xbc-\xbe\u201a](?=[a-z])|(?<=[a-z])[\xc0-\xde\u0152\u0160\u0178\u017d\u201a]"
    "|ì(?=[a-z])|øí|[pt]øe"  # Czech, read as Western
)


class NotText(Unreadable):
    pass


def decode(data: bytes, declared: str | None = None) -> Extracted:
    """Text with Unix line ends. A note says when the encoding had to be guessed."""
    text, guess = _decode(data, declared)
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\0", "")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    note = f"Read as {guess}, which is a guess. If letters look wrong, save the file as UTF-8."
    return Extracted(text, notes=(note,) if guess else ())


def _decode(data: bytes, declared: str | None) -> tuple[str, str | None]:
    sample = data[:_SAMPLE_BYTES]
    if wide := _wide_encoding(sample):
        try:
            return data.decode(wide), None
        except UnicodeDecodeError:
            raise NotText(f"is cut short or is not {wide.upper()} text. Save it again as UTF-8.") from None
    if sample.startswith(b"%PDF-") or len(_CONTROL.findall(sample)) * 40 > len(sample):
        raise NotText("is not text. Give it its real extension, or save it as UTF-8 text.")
    for encoding in filter(None, ("utf-8", declared)):
        try:
            return data.decode(encoding), None
        except (UnicodeError, LookupError):
            continue
    return _guess(data)


def _wide_encoding(sample: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if sample.startswith(mark):
            return encoding
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) * 4 > len(sample) and min(even, odd) * 50 < len(sample):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _guess(data: bytes) -> tuple[str, str]:
    # Only the lines with non-ASCII bytes say anything about the encoding.
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())[:_SAMPLE_BYTES]
    high = len(re.findall(rb"[\x80-\xff]", sample))
    if sample.decode("utf-8", "replace").count("\ufffd") * 5 < high or data.startswith(codecs.BOM_UTF8):
        text = _STRAY_BYTE.sub(_as_windows, data.decode("utf-8", "surrogateescape"))
        return text, "UTF-8 with a few Windows-1252 characters"
    # Latin scripts have an accent here and there; in the others, whole words are non-ASCII.
    if sum(map(len, re.findall(rb"[\x80-\xff]{3,}", sample))) * 3 > high:
        import charset_normalizer

        whole_lines = sample.rpartition(b"\n")[0] if len(sample) == _SAMPLE_BYTES else sample
        best = charset_normalizer.from_bytes(whole_lines or data, cp_isolation=[*_OTHER, _LATIN[0]]).best()
        if best is None:
            raise Unreadable("is in an encoding that cannot be told. Save it as UTF-8.")
        encoding = best.encoding
    else:
        encoding = min(_LATIN, key=lambda latin: _garble(sample, latin))
    return data.decode(encoding, "replace"), encoding


def _garble(sample: bytes, encoding: str) -> float:
    # A rare code page has to be clearly better: one odd name in a long text must not change all its accents.
    handicap = 0 if encoding == _LATIN[0] else len(re.findall(rb"[\x80-\xff]", sample)) / 20
    return len(_GARBLE.findall(sample.decode(encoding, "replace"))) + handicap


def _as_windows(stray: re.Match[str]) -> str:
    return stray[0].encode(errors="surrogateescape").decode("cp1252", "replace")
