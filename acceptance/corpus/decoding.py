"""Bytes to text, in the encodings that people's files really have."""

from acceptance.corpus.files import Extracted


def decode(data: bytes) -> Extracted:
    try:
        return Extracted(data.decode("utf-8-sig").replace("\r\n", "\n"))
    except UnicodeDecodeError:
        return Extracted(data.decode("cp1252", "replace").replace("\r\n", "\n"))
