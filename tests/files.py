"""Builds small documents, so that tests need no binary samples."""

import io
import struct
import zipfile
from xml.sax.saxutils import quoteattr

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
OFFICE = f'xmlns:w="urn:w" xmlns:a="urn:a" xmlns:p="urn:p" xmlns:mc="urn:mc" xmlns:r="{RELATIONSHIPS}"'
OPEN_DOCUMENT = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "text", "table", "draw")
)
CORE = "<core><title>Rails</title><creator>Zoë</creator><created>2021-03-04T10:00:00Z</created></core>"


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def relationships(**entries):
    """Each entry is a kind and a target."""
    lines = "".join(
        f'<Relationship Id="{key}" Type="{RELATIONSHIPS}/{kind}" Target={quoteattr(target)}'
        + (' TargetMode="External"/>' if kind == "hyperlink" else "/>")
        for key, (kind, target) in entries.items()
    )
    return (
        f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{lines}</Relationships>'
    )


def office(main, parts):
    root = relationships(main=("officeDocument", main), core=("core-properties", "docProps/core.xml"))
    return zipped({"[Content_Types].xml": "<Types/>", "_rels/.rels": root, "docProps/core.xml": CORE} | parts)


def open_document(kind, body, parts=None):
    content = (
        f'<office:document-content {OPEN_DOCUMENT} xmlns:xlink="http://www.w3.org/1999/xlink">'
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>"
    )
    mimetype = f"application/vnd.oasis.opendocument.{kind}"
    return zipped(
        {"mimetype": mimetype, "META-INF/manifest.xml": "<manifest/>", "content.xml": content} | (parts or {})
    )


def workbook(**sheets):
    """Each sheet is a list of rows, or a dictionary by (row, column). A cell given as (address, words) is a link."""
    import xlsxwriter

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "strings_to_urls": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            if isinstance(rows, list):
                rows = {(r, c): cell for r, row in enumerate(rows) for c, cell in enumerate(row)}
            for (r, c), cell in rows.items():
                if isinstance(cell, tuple):
                    sheet.write_url(r, c, cell[0], string=cell[1])
                else:
                    sheet.write(r, c, cell)
    return buffer.getvalue()


def compound_file(**streams):
    """An OLE container. Streams are padded to the size from which they are kept in whole sectors."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF

    def entry(name, kind, sibling, child, start, size):
        encoded = (name + "\0").encode("utf-16-le")
        return struct.pack("<64sHBBIII36xIQ", encoded, len(encoded), kind, 1, free, sibling, child, start, size)

    chains, data, directory = [0xFFFFFFFD, end], b"", entry("Root Entry", 5, free, 1, end, 0)
    for number, (name, content) in enumerate(streams.items(), 1):
        start = len(chains)
        chains += [*range(start + 1, start + 8), end]
        data += content.ljust(4096, b"\0")
        directory += entry(name, 2, number + 1 if number < len(streams) else free, free, start, 4096)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x10I", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0
    )
    table = struct.pack(f"<{len(chains)}I", *chains)
    return header.ljust(512, b"\xff") + table.ljust(512, b"\xff") + directory.ljust(512, b"\0") + data


def pdf(*contents, info="", page_extra="", trailer="", stream_extra="", size="400 200"):
    """A page for each content stream."""
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(contents)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(contents)}/Kids[{kids}]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
        f"<<{info}>>",
    ]
    for content in contents:
        page = f"/Type/Page/Parent 2 0 R/MediaBox[0 0 {size}]/Resources<</Font<</F 3 0 R>>>>{page_extra}"
        objects += [
            f"<<{page}/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(content)}{stream_extra}>>\nstream\n{content}\nendstream",
        ]
    body, offsets = "%PDF-1.4\n", ""
    for number, content in enumerate(objects, 1):
        offsets += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    count = len(objects) + 1
    end = f"trailer<</Size {count}/Root 1 0 R/Info 4 0 R{trailer}>>\nstartxref\n{len(body)}\n%%EOF"
    return f"{body}xref\n0 {count}\n0000000000 65535 f \n{offsets}{end}".encode("latin-1")


def printed(*lines, size=10, top=180):
    """A PDF content stream that shows these lines."""
    return f"BT /F {size} Tf {size * 1.3} TL 20 {top} Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
