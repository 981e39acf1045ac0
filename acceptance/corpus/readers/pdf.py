"""PDF, through PDFium."""

import ctypes
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import groupby

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from acceptance.corpus.readers.files import (
    MAX_UNPACKED_BYTES,
    Extracted,
    Unreadable,
    broken,
    short_list,
    too_large,
)

MAX_PAGES = 50_000
_STAMP_CHARS = 300  # a scan may still carry a page number, a Bates stamp or a signing service's banner as text
_LOGO_SHARE = 0.1  # of a page; smaller pictures are taken for logos and signatures
_OUTLINE_PATHS = 100  # a page with this many shapes and no text is text turned into outlines, or a drawing
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f]")
_LINE_END_HYPHEN = re.compile("[\x02\ufffe]")
_OCR = "Run the file through OCR, for example with `ocrmypdf --force-ocr`."


def read(data: bytes) -> Extracted:
    try:
        with closing(pdfium.PdfDocument(data)) as pdf:
            return _read(pdf)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("is encrypted. Save a copy with no password, for example with `qpdf --decrypt`.") from None
        raise broken(".pdf") from None


def _read(pdf: pdfium.PdfDocument) -> Extracted:
    pages = len(pdf)
    if pages > MAX_PAGES:
        raise Unreadable(f"has {pages:,} pages, over the limit of {MAX_PAGES:,}. Split it.")
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        raise Unreadable("is a dynamic XFA form, whose pages hold no content. Print it to a new PDF.")
    if pdf.get_formtype() == raw.FORMTYPE_ACRO_FORM:
        pdf.init_forms()
    texts, scanned, with_pictures, size = [], [], [], 0
    for number in range(1, pages + 1):
        with closing(pdf[number - 1]) as page:
            text = _page_text(page)
            if _is_scan(page, text):
                scanned.append(number)
            elif _has_large_pictures(page, _LOGO_SHARE):
                with_pictures.append(number)
            texts.append("\n".join([_CONTROL.sub("", text), *_annotation_texts(pdf, page)]).strip())
        if (size := size + len(text)) > MAX_UNPACKED_BYTES:
            raise too_large("unpacks to at least", size, MAX_UNPACKED_BYTES)
    notes = []
    if scanned:
        where = _page_list(scanned, pages)
        if len(scanned) * 2 > pages:
            raise Unreadable(f"is scanned, or has no readable text, on {where}. {_OCR}")
        notes.append(f"Scanned, or without readable text: {where}. The model will not see what is there. {_OCR}")
    if with_pictures:
        notes.append(f"Large pictures are left out: {_page_list(with_pictures, pages)}. They may hold text. {_OCR}")
    if attachments := pdf.count_attachments():
        notes.append(f"Attached files are left out: {attachments}. Save them as documents of their own.")
    return Extracted("\n\n".join(filter(None, texts)), pages, tuple(notes))


def _page_text(page: pdfium.PdfPage) -> str:
    with closing(page.get_textpage()) as text_page:
        text = text_page.get_text_range(errors="replace")
    # Nothing tells "termi-nation" from "non-exclusive", so a hyphen at the end of a line stays as printed.
    return _LINE_END_HYPHEN.sub("-\n", text).replace("\r\n", "\n").replace("\r", "\n").strip()


def _is_scan(page: pdfium.PdfPage, text: str) -> bool:
    if len(text) > _STAMP_CHARS:
        return len(_UNMAPPED.findall(text)) * 4 > len(text)  # a font with no map to Unicode
    if text:
        return _has_large_pictures(page, 0.5)
    kinds = [item.type for item in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH])]
    return raw.FPDF_PAGEOBJ_IMAGE in kinds or len(kinds) > _OUTLINE_PATHS


def _has_large_pictures(page: pdfium.PdfPage, share: float) -> bool:
    """Pictures that no OCR has read cover more than this share of the page."""
    width, height = page.get_size()
    covered = sum(map(_area, page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE])))
    return bool(covered > share * width * height) and not _has_ocr_layer(page)


def _area(image: pdfium.PdfObject) -> float:
    scale, item = 1.0, image
    while item is not None:  # an image fills the unit square, and each enclosing form scales it again
        a, b, c, d, _, _ = item.get_matrix().get()
        scale, item = scale * abs(a * d - b * c), item.container
    return scale


def _has_ocr_layer(page: pdfium.PdfPage) -> bool:
    texts = page.get_objects(filter=[raw.FPDF_PAGEOBJ_TEXT])
    return any(raw.FPDFTextObj_GetTextRenderMode(text.raw) == raw.FPDF_TEXTRENDERMODE_INVISIBLE for text in texts)


def _annotation_texts(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[str]:
    """Form fields and text typed onto the page, which a reader sees but the page's own text lacks."""
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        annotation = raw.FPDFPage_GetAnnot(page.raw, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
            pass
        elif kind == raw.FPDF_ANNOT_FREETEXT:
            yield _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        elif kind == raw.FPDF_ANNOT_WIDGET and pdf.formenv:
            field = pdf.formenv.raw, annotation
            if value := _string(raw.FPDFAnnot_GetFormFieldValue, *field):
                yield f"{_string(raw.FPDFAnnot_GetFormFieldName, *field)}: {value}"
        raw.FPDFPage_CloseAnnot(annotation)


def _string(getter: Callable[..., int], *arguments: object) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0").replace("\r", "\n")


def _page_list(numbers: list[int], pages: int) -> str:
    return f"page{'s' * (len(numbers) > 1)} {short_list(list(_ranges(numbers)))} of {pages}"


def _ranges(pages: list[int]) -> Iterator[str]:
    for _, run in groupby(enumerate(pages), lambda pair: pair[1] - pair[0]):
        first, *rest = (page for _, page in run)
        yield f"{first}-{rest[-1]}" if rest else str(first)
