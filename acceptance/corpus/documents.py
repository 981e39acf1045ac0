"""The buyer's documents, as text."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from acceptance.corpus.folders import Source, find_sources
from acceptance.corpus.readers.extraction import extract
from acceptance.corpus.readers.files import Unreadable, combined_error
from acceptance.corpus.source_trees import read_tree
from acceptance.errors import SetupError


@dataclass(frozen=True)
class Document:
    name: str  # its path inside the documents folder
    text: str = field(repr=False)
    sha256: str  # of the text, which is what the model sees
    pages: int | None = None  # only a PDF has fixed pages
    notes: tuple[str, ...] = ()  # what was left out or guessed, for the buyer to see; never quotes the text


def load_documents(folder: Path, cache: Path | None = None, *, skip: Iterable[Path] = ()) -> list[Document]:
    """Every document in a folder (or the one file named), or one error that lists all that cannot be read."""
    if not folder.exists():
        raise SetupError(f"The documents folder {folder} does not exist. Check the path.")
    documents, problems = [], []
    for source in find_sources(folder, [*skip, cache] if cache else skip):
        try:
            documents.append(_read(source, cache))
        except Unreadable as problem:
            problems.append(f"{source.name} {problem}")
    if problems:
        raise combined_error(f"Some documents in {folder} cannot be used", problems)
    if not documents:
        raise SetupError(f"The documents folder {folder} is empty. Put your documents there.")
    return documents


def _read(source: Source, cache: Path | None) -> Document:
    if source.problem:
        raise Unreadable(source.problem)
    extracted = read_tree(source.path, source.tree, cache) if source.tree else extract(source.path, cache)
    text = extracted.text.strip()
    if not text:
        raise Unreadable(" ".join(["holds no text. Replace it, or move it out of the folder.", *extracted.notes]))
    return Document(source.name, text, hashlib.sha256(text.encode()).hexdigest(), extracted.pages, extracted.notes)
