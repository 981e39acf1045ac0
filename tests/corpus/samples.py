"""Small PDF and Word files, written byte by byte so that each test shows what its file holds."""

import io
import zipfile

SCAN = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
PASSWORD = f"/Encrypt <</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>> /ID [<00><00>]"
_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def printed(*lines, mode=0):
    return f"BT /F 9 Tf {mode} Tr 12 TL 40 760 Td {' '.join(f'({line}) Tj T*' for line in lines)} ET"


def pdf(*pages, trailer="", annotations=()):
    """Each page is a content stream. Annotations go on every page."""
    first_page = 4 + len(annotations)
    kids = " ".join(f"{first_page + 2 * index} 0 R" for index in range(len(pages)))
    marks = " ".join(f"{4 + index} 0 R" for index in range(len(annotations)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{f'/AcroForm<</Fields[{marks}]>>' if marks else ''}>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        *(f"<</Type/Annot/Rect[40 40 300 60]{annotation}>>" for annotation in annotations),
    ]
    for content in pages:
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Annots[{marks}]"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        ]
    file, offsets = io.StringIO(), []
    file.write("%PDF-1.4\n")
    for number, body in enumerate(objects, 1):
        offsets.append(f"{file.tell():010} 00000 n \n")
        file.write(f"{number} 0 obj\n{body}\nendobj\n")
    start, size = file.tell(), len(objects) + 1
    file.write(f"xref\n0 {size}\n0000000000 65535 f \n{''.join(offsets)}")
    file.write(f"trailer\n<</Size {size}/Root 1 0 R {trailer}>>\nstartxref\n{start}\n%%EOF\n")
    return file.getvalue().encode("latin-1")


def run(text, style=""):
    return f'<r><rPr>{style}</rPr><t xml:space="preserve">{text}</t></r>'


def paragraph(text, properties=""):
    return f"<p><pPr>{properties}</pPr>{run(text)}</p>"


def docx(body, **parts):
    """Each further part is named by its kind of relationship: footnotes, numbering, header and so on."""

    def links(targets):
        items = (f'<Relationship Type="{_LINKS}/{kind}" Target="{target}"/>' for kind, target in targets.items())
        return f"<Relationships>{''.join(items)}</Relationships>"

    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", links({"officeDocument": "word/document.xml"}))
        archive.writestr("word/_rels/document.xml.rels", links({kind: f"{kind}.xml" for kind in parts}))
        for kind, xml in {"document": f"<body>{body}</body>", **parts}.items():
            archive.writestr(f"word/{kind}.xml", f'<{kind} xmlns="{_WORD}" xmlns:w="{_WORD}">{xml}</{kind}>')
    return file.getvalue()


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
