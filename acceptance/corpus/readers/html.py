"""The text that a browser would show, with table rows and list numbers kept."""

import re
from dataclasses import dataclass
from html.parser import HTMLParser

from acceptance.corpus.readers.decoding import decode
from acceptance.corpus.readers.files import Extracted, broken
from acceptance.corpus.readers.numbering import format_number

# chardet follows a page's <meta charset> only if it names an encoding that it may choose.
_PAGE_ENCODINGS = ("shift_jis", "euc-kr", "koi8-u", *(f"iso8859-{part}" for part in (*range(1, 10), 13, 15)))
_BLOCK = re.compile(
    r"address|article|aside|blockquote|body|br|caption|center|d[dlt]|details|div|fieldset|figcaption|figure|footer"
    r"|form|h[1-6r]|header|legend|li|main|nav|[ou]l|option|p|pre|section|summary|table|title|tr"
)
_CODE = {"script", "style", "template"}
_HIDEABLE = {"div", "span", "section", "table", "aside", "nav", "ul", "ol"}  # these must have an end tag
_INVISIBLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_LIST_STYLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}


def read(data: bytes) -> Extracted:
    source = decode(data, _PAGE_ENCODINGS)
    page = _PageParser()
    try:
        page.feed(source.text)
        page.close()
    except AssertionError:  # how html.parser refuses a malformed declaration
        raise broken(".html") from None
    page.end_line()
    notes = list(source.notes)
    if page.hidden_chars:
        notes.append(f"Left out, hidden text: {page.hidden_chars:,} characters. If it matters, unhide it.")
    if page.embedded:
        notes.append(f"Left out, pictures and frames: {page.embedded}. If they hold text, add it as a document.")
    return Extracted("\n".join(page.lines), notes=tuple(notes))


@dataclass
class _List:
    style: str | None  # None for bullets
    count: int


class _PageParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self.hidden_chars = 0
        self.embedded = 0
        self._line: list[str] = []
        self._label = ""
        self._lists: list[_List] = []
        self._skipped: list[str] = []  # the element being skipped, once for each level that it is nested to
        self._in_row = False
        self._span = 1
        self._in_pre = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if self._skipped:
            self._skipped += [tag] * (tag == self._skipped[0])
            return
        hidden = "hidden" in attributes or _INVISIBLE.search(attributes.get("style", ""))
        if tag in _CODE or (hidden and tag in _HIDEABLE):
            self._skipped = [tag]
            return
        self._boundary(tag)
        match tag:
            case "td" | "th":
                self._line.append(f" {'|' * self._span if self._in_row else '|'} ")  # keeps the columns in line
                self._span = min(max(_integer(attributes.get("colspan"), 1), 1), 100)
                self._in_row = True
            case "pre":
                self._in_pre = True
            case "sup":
                self._line.append("^")
            case "ol" | "ul":
                style = _LIST_STYLES.get(attributes.get("type", ""), "decimal") if tag == "ol" else None
                self._lists.append(_List(style, _integer(attributes.get("start"), 1) - 1))
            case "li" if self._lists:
                items = self._lists[-1]
                items.count = _integer(attributes.get("value"), items.count + 1)
                self._label = f"{format_number(items.count, items.style)}. " if items.style else "- "
            case "img" | "iframe" | "frame" | "embed" | "object":
                self.embedded += 1
                self._line.append(f" {attributes.get('alt', '')} ")

    def handle_endtag(self, tag: str) -> None:
        if self._skipped:
            if tag == self._skipped[0]:
                self._skipped.pop()
            return
        self._boundary(tag)
        if tag == "pre":
            self._in_pre = False
        elif tag in ("ol", "ul") and self._lists:
            self._lists.pop()

    def handle_data(self, data: str) -> None:
        if not self._skipped:
            self._line.append(data)
        elif self._skipped[0] not in _CODE:
            self.hidden_chars += len(data.strip())

    def end_line(self) -> None:
        text = "".join(self._line)
        text = text.strip("\n") if self._in_pre else " ".join(text.split())
        if text.strip("| "):
            self.lines.append(f"{self._label}{text}{' |' * self._in_row}")
            self._label = ""
        self._line, self._in_row = [], False

    def _boundary(self, tag: str) -> None:
        if not _BLOCK.fullmatch(tag):
            return
        if self._in_row and tag not in ("tr", "table", "pre"):
            self._line.append(" ")  # filings wrap each cell in a paragraph, and the row must stay on one line
        else:
            self.end_line()


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"-?\d{1,9}", text) else default
