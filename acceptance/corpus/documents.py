"""The buyer's documents, as text."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from acceptance.corpus.decoding import decode
from acceptance.corpus.files import read_bytes
from acceptance.errors import SetupError


@dataclass(frozen=True)
class Document:
    name: str
    text: str = field(repr=False)
    sha256: str
    pages: int | None = None
    notes: tuple[str, ...] = ()


def load_documents(folder: Path, cache: Path | None = None, *, skip: Iterable[Path] = ()) -> list[Document]:
    if not folder.exists():
        raise SetupError(f"The documents folder {folder} does not exist. Check the path.")
    documents = []
    for path in [folder] if folder.is_file() else sorted(folder.iterdir()):
        files = [path] if path.is_file() else sorted(file for file in path.rglob("*") if file.is_file())
        text = "\n\n".join(decode(read_bytes(file)).text.strip() for file in files)
        documents.append(Document(path.name, text, hashlib.sha256(text.encode()).hexdigest()))
    if not documents:
        raise SetupError(f"The documents folder {folder} is empty. Put your documents there.")
    return documents
