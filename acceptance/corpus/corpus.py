"""Everything that the buyer brings: documents, questions and perhaps a system prompt."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from acceptance.corpus.documents import Document, load_documents
from acceptance.corpus.questions import Question, load_questions
from acceptance.corpus.readers.decoding import decode
from acceptance.corpus.readers.files import Unreadable, read_bytes, reported_as
from acceptance.errors import SetupError, suggestion


@dataclass(frozen=True)
class Corpus:
    documents: list[Document]
    questions: list[Question]
    system_prompt: str | None = field(repr=False)

    def document(self, name: str) -> Document:
        for document in self.documents:
            if document.name == name:
                return document
        raise SetupError(f"There is no document named {name!r}.{suggestion(name, (d.name for d in self.documents))}")

    @property
    def documents_sha256(self) -> str:
        return _fingerprint([[document.name, document.sha256] for document in self.documents])

    @property
    def questions_sha256(self) -> str:
        """Changes with what is asked or how it is graded, but not with the order of the rows or the file's format."""
        instructions = [[self.system_prompt]] if self.system_prompt else []
        return _fingerprint([*instructions, *([q.document, q.text, q.expected, q.match] for q in self.questions)])


def load_corpus(
    documents: Path,
    questions: Path | None = None,
    system_prompt: Path | None = None,
    cache: Path | None = None,
    *,
    skip: Iterable[Path] = (),
) -> Corpus:
    """`skip` names what may lie in the documents folder but is no document, such as the reports."""
    own_files = [path for path in (questions, system_prompt, *skip) if path]
    loaded = load_documents(documents, cache, skip=own_files)
    return Corpus(
        loaded,
        load_questions(questions, loaded) if questions else [],
        _read_system_prompt(system_prompt) if system_prompt else None,
    )


def _read_system_prompt(path: Path) -> str:
    with reported_as(f"The system prompt {path}"):
        text = decode(read_bytes(path)).text.strip()
        if not text:
            raise Unreadable("is empty. Write one, or leave the setting out to use the default.")
    return text


def _fingerprint(records: list[list[str]]) -> str:
    return hashlib.sha256(json.dumps(sorted(records)).encode()).hexdigest()
