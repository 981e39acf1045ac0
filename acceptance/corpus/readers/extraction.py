"""One file to text: the choice of reader, and a cache of what the slow readers made."""

import hashlib
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import msgspec

from acceptance import __version__
from acceptance.corpus.readers.decoding import decode
from acceptance.corpus.readers.files import LFS_POINTER, Extracted, Unreadable, read_bytes


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


PDF_AND_WORD = {".pdf": "pdf", ".docx": "docx", ".docm": "docx", ".dotx": "docx"}
HTML = _suffixes("html htm xhtml")
CODE = _suffixes(
    "asm bash bat c cbl cc clj cob cpp cs css cu cxx dart erl ex exs f90 fs go groovy h hpp hs ipynb java jl js jsx kt "
    "lua m mjs ml php pl proto ps1 py r rb rs scala scss sh sol sql svelte swift tf ts tsx v vb vhd vue zig"
)
_TEXT = CODE | _suffixes(
    "adoc cfg csv ini json jsonl log markdown md mdx org rst srt tex text toml tsv txt vtt xml yaml yml"
)
_REMEDIES = {
    _suffixes("doc odt pages rtf wpd"): "Save it as .docx or .pdf",
    _suffixes("numbers ods xls xlsm xlsx"): "Save it as .csv or .pdf",
    _suffixes("eml epub key mht mhtml msg odp ppt pptx"): "Export it as .pdf",
    _suffixes("bmp gif heic jpeg jpg png tif tiff webp"): "Turn it into a PDF with OCR",
    _suffixes("7z bz2 gz rar tar tgz xz zip"): "Unpack it",
    _suffixes("gdoc icloud lnk url webloc"): "Download the file that it points to",
}


def extract(path: Path, cache: Path | None) -> Extracted:
    suffix = path.suffix.lower()
    reader = "html" if suffix in HTML else PDF_AND_WORD.get(suffix)
    if not reader and suffix not in _TEXT and suffix:
        remedies = (remedy for suffixes, remedy in _REMEDIES.items() if suffix in suffixes)
        remedy = next(remedies, "Save it as .pdf, .docx, .html, .md or .txt")
        raise Unreadable(f"is of a type that cannot be read. {remedy}, or move it out of the folder.")
    data = read_bytes(path)
    if data.startswith(LFS_POINTER):
        raise Unreadable("is only a Git LFS pointer. Run `git lfs pull`.")
    if not reader or not data:
        return decode(data)
    entry = cache / f"{hashlib.sha256(data).hexdigest()}-{reader}-{__version__}.json" if cache else None
    if entry:
        with suppress(OSError, ValueError, msgspec.DecodeError):  # a missing, damaged or half-written entry
            return msgspec.json.decode(entry.read_bytes(), type=Extracted)
    extracted: Extracted = import_module(f"acceptance.corpus.readers.{reader}").read(data)
    if entry:
        with suppress(OSError):  # a read-only or full disk only costs time
            entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            entry.touch(mode=0o600)
            entry.write_bytes(msgspec.json.encode(extracted))
    return extracted
