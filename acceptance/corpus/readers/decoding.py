"""Bytes to text, in the encodings that people's files really have."""

from collections.abc import Sequence

from acceptance.corpus.readers.files import MAX_FILE_BYTES, Extracted, Unreadable

# With the DOS and ISO code pages to choose from, chardet misreads the one £ or ½ of a short CSV from Excel.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp874", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "koi8-r", "mac-roman"),
    *("gb18030", "big5", "cp932", "euc-jp", "cp949"),
)


class NotText(Unreadable):
    pass


def decode(data: bytes, more_encodings: Sequence[str] = ()) -> Extracted:
    """Text with Unix line ends. A note says when the encoding had to be guessed."""
    import chardet  # slow to load

    found = chardet.detect(
        data, max_bytes=MAX_FILE_BYTES, include_encodings=[*_ENCODINGS, *more_encodings], prefer_superset=True
    )
    if not (encoding := found["encoding"]):
        raise NotText("is not text. Give it its real extension, or save it as UTF-8 text.")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        raise NotText(f"is cut short or is not {encoding.upper()} text. Save it again as UTF-8.") from None
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\0", "")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    declared = found["mime_type"] != "text/plain"  # as by a page's <meta charset>
    certain = declared or data.isascii() or encoding.lower().startswith("utf")
    note = f"Read as {encoding}, which is a guess. If letters look wrong, save the file as UTF-8."
    return Extracted(text, notes=() if certain else (note,))
