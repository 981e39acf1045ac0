"""Word documents, as they read with all tracked changes accepted.

The usual libraries skip text boxes, tracked insertions or clause numbers without a word, so this walks the XML.
"""

import posixpath
import zipfile
from collections import Counter
from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element, fromstring

from acceptance.corpus.readers.files import Extracted, broken
from acceptance.corpus.readers.numbering import Numbering, property_value
from acceptance.corpus.readers.office import open_office_file

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_DROPPED = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "tblPr", "sectPr", "rt"}
_LEFT_OUT = {
    "pictures": "If they hold text, export the file as PDF and run it through OCR.",
    "charts, diagrams and embedded files": "If they matter, export the file as PDF.",
    "comments": "If they matter, move them into the text.",
    "runs of hidden text": "If they matter, unhide them.",
    "characters in symbol fonts": "If they matter, export the file as PDF.",
}
_PICTURES, _OBJECTS, _COMMENTS, _HIDDEN, _SYMBOLS = _LEFT_OUT
_NOT_TEXT = {
    **dict.fromkeys(("blip", "imagedata"), _PICTURES),
    **dict.fromkeys(("chart", "relIds", "object", "altChunk"), _OBJECTS),
    "commentReference": _COMMENTS,
    "sym": _SYMBOLS,
}


def read(data: bytes) -> Extracted:
    with open_office_file(data, ".docx") as archive:
        return _Reader(archive).read()


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._main = dict(self._related(""))["officeDocument"]
        self._parts = list(self._related(self._main))
        self._numbering = Numbering(self._part("numbering"), self._part("styles"))
        self._notes = {
            (kind, note.get("id")): note for kind in ("footnote", "endnote") for note in self._part(f"{kind}s")
        }
        self._cited: Counter[str] = Counter()
        self._pending_notes: list[str] = []
        self._left_out: Counter[str] = Counter()

    def read(self) -> Extracted:
        body = self._parse(self._main).find("body")
        if body is None:
            raise broken(".docx")
        text = self._text(body)
        blocks = [*self._headers_or_footers("header"), text, *self._pending_notes, *self._headers_or_footers("footer")]
        notes = (f"Left out, {what}: {count}. {_LEFT_OUT[what]}" for what, count in self._left_out.items())
        return Extracted("\n\n".join(filter(None, map(str.strip, blocks))), notes=tuple(notes))

    def _headers_or_footers(self, kind: str) -> list[str]:
        paths = sorted(path for part, path in self._parts if part == kind)
        return list(dict.fromkeys(self._text(self._parse(path)) for path in paths))

    def _text(self, element: Element) -> str:
        return "".join(map(self._render, element))

    def _render(self, element: Element) -> str:
        match element.tag:
            case "t":
                return element.text or ""
            case "r":
                return self._run(element)
            case "p":
                return self._paragraph(element)
            case "tbl":
                return f"\n{self._text(element)}\n"
            case "tr":
                return "" if element.find("trPr/del") is not None else f"|{self._text(element)}\n"
            case "tc":
                spanned = min(int(property_value(element, "tcPr/gridSpan", "1")), 63)  # keeps the columns in line
                return f" {' '.join(self._text(element).split())} {'|' * spanned}"
            case "txbxContent":
                return f"\n{self._text(element)}"
            case "AlternateContent":  # the same thing twice, for new and old versions of Word
                return self._text(element[0]) if len(element) else ""
            case "footnoteReference" | "endnoteReference":
                return self._note_mark(element.tag.removesuffix("Reference"), element.get("id"))
            case tag if tag in _NOT_TEXT:
                self._left_out[_NOT_TEXT[tag]] += 1
                return ""
            case tag if tag in _DROPPED:
                return ""
            case tag:
                return _CHARACTERS.get(tag) or self._text(element)

    def _paragraph(self, paragraph: Element) -> str:
        if any(paragraph.find(f"pPr/rPr/{change}") is not None for change in ("del", "moveFrom")):
            return self._text(paragraph)  # with its end mark deleted, what is left joins the next paragraph
        label = self._numbering.label(paragraph)
        text = f"{label} {self._text(paragraph)}".strip()
        return f"{text}\n" if text else ""

    def _run(self, run: Element) -> str:
        style = run.find("rPr")
        if property_value(style, "vanish") in ("true", "1", "on"):
            if run.find("t") is not None:
                self._left_out[_HIDDEN] += 1
            return ""
        text = self._text(run)
        raised = text[:1].isdigit() and property_value(style, "vertAlign") == "superscript"
        return f"^{text}" if raised else text  # or ten to the sixth would read as 106

    def _note_mark(self, kind: str, note_id: str | None) -> str:
        self._cited[kind] += 1
        mark = f"[{kind} {self._cited[kind]}]"
        if (note := self._notes.pop((kind, note_id), None)) is not None:
            self._pending_notes.append(f"{mark} {self._text(note).strip()}")
        return mark

    def _part(self, kind: str) -> Element:
        return next((self._parse(path) for part, path in self._parts if part == kind), Element(kind))

    def _related(self, path: str) -> Iterator[tuple[str, str]]:
        folder, name = posixpath.split(path)
        index = posixpath.join(folder, "_rels", f"{name}.rels")
        for link in self._parse(index) if index in self._archive.namelist() else ():
            target = posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
            yield posixpath.basename(link.attrib["Type"]), target

    def _parse(self, path: str) -> Element:
        """Without namespaces, which differ between the strict and the transitional format."""
        root = fromstring(self._archive.read(path))
        for element in root.iter():
            element.tag = _local(element.tag)
            if attributes := element.items():
                element.attrib = {_local(name): value for name, value in attributes}
        return root


@cache
def _local(name: str) -> str:
    return name.rpartition("}")[2]
