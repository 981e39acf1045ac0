"""The buyer's questions."""

import csv
import hashlib
import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from acceptance.corpus.decoding import decode
from acceptance.corpus.documents import Document
from acceptance.corpus.files import read_bytes


@dataclass(frozen=True)
class Question:
    id: str
    document: str
    text: str = field(repr=False)
    expected: str = field(repr=False)
    match: str = "contains"
    row: int = 0


def load_questions(path: Path, documents: Iterable[Document]) -> list[Question]:
    order = [document.name for document in documents]
    questions = []
    for number, row in enumerate(csv.DictReader(io.StringIO(decode(read_bytes(path)).text)), 2):
        name, text = row["document"], row["question"]
        digest = hashlib.sha256(f"{name}\n{text}".encode()).hexdigest()[:10]
        questions.append(Question(digest, name, text, row["expected"], row.get("match") or "contains", number))
    return sorted(questions, key=lambda question: order.index(question.document))
