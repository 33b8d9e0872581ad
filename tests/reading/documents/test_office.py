import pytest

from tests.files import OFFICE, compound_file, office, relationships
from truffler.reading.documents import archive
from truffler.types.reading import Link


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def paragraph(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{run(text)}</w:p>"


def docx(body):
    related = relationships(
        s=("styles", "styles.xml"), n=("footnotes", "footnotes.xml"), h=("hyperlink", "https://example.org/weka")
    )
    style = '<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>'
    parts = {
        "word/document.xml": f"<w:document {OFFICE}><w:body>{body}</w:body></w:document>",
        "word/_rels/document.xml.rels": related,
        "word/styles.xml": f"<w:styles {OFFICE}>{style}</w:styles>",
        "word/footnotes.xml": f"<w:footnotes {OFFICE}><w:footnote>{paragraph('A note')}</w:footnote></w:footnotes>",
    }
    return office("word/document.xml", parts)


def test_docx_keeps_its_structure_and_properties(read):
    cells = [("Weight:", "1 kg"), ("Range", "North | South")]
    rows = "".join(f"<w:tr><w:tc>{paragraph(a)}</w:tc><w:tc>{paragraph(b)}</w:tc></w:tr>" for a, b in cells)
    heading = paragraph("Weka", '<w:pStyle w:val="berschrift2"/>')
    item = paragraph("*bold* bird", '<w:numPr><w:ilvl w:val="0"/></w:numPr>')
    reading = read(docx(f"{heading}{item}<w:tbl>{rows}</w:tbl>"), name="wrong.pdf")
    assert (reading.type, reading.title) == ("docx", "Rails")
    assert reading.text == "Weka\n*bold* bird\nWeight:\t1 kg\nRange\tNorth | South\nA note"
    assert reading.markdown == (
        "## Weka\n\n- \\*bold\\* bird\n\n| Weight: | 1 kg |\n| --- | --- |\n| Range | North \\| South |\n\nA note"
    )
    pairs = [["Weight", "1 kg"], ["Range", "North | South"]]
    assert reading.metadata == {"author": "Zoë", "date": "2021-03-04", "pairs": pairs}


def test_docx_gives_both_kinds_of_hyperlink(read):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))
    instruction = '<w:r><w:instrText> HYPERLINK "https://example.org/kea" </w:instrText></w:r>'
    reading = read(
        docx(
            f'<w:p>{run("The ")}<w:hyperlink r:id="h">{run("weka")}</w:hyperlink>{run(" steals")}</w:p>'
            f"<w:p>{begin}{instruction}{separate}{run('Kea')}{end}</w:p>"
        )
    )
    assert reading.links == [
        Link("https://example.org/weka", "weka", "The steals"),
        Link("https://example.org/kea", "Kea"),
    ]
    assert reading.text == "The weka steals\nKea\nA note"


def test_docx_has_a_text_box_once_and_no_deleted_text(read):
    box = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"
    drawing = f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
    body = f"<w:p><w:del>{run('Old')}</w:del><w:ins>{run('New')}</w:ins><w:r>{drawing}</w:r></w:p>"
    assert read(docx(body)).text == "New\nBoxed\nA note"


def test_slides_come_in_the_order_shown_with_their_notes(read):
    def slide(**shapes):
        content = "".join(
            f'<p:sp><p:nvSpPr><p:nvPr><p:ph type="{role}"/></p:nvPr></p:nvSpPr>'
            f"<p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"
            for role, text in shapes.items()
        )
        return f"<p:sld {OFFICE}>{content}</p:sld>"

    order = '<p:sldIdLst><p:sldId id="1" r:id="b"/><p:sldId id="2" r:id="a"/></p:sldIdLst>'
    parts = {
        "ppt/presentation.xml": f"<p:presentation {OFFICE}>{order}</p:presentation>",
        "ppt/_rels/presentation.xml.rels": relationships(a=("slide", "s/1.xml"), b=("slide", "/ppt/s/2.xml")),
        "ppt/s/1.xml": slide(body="Last", sldNum="2"),
        "ppt/s/2.xml": slide(title="First"),
        "ppt/s/_rels/2.xml.rels": relationships(n=("notesSlide", "../notes.xml")),
        "ppt/notes.xml": slide(body="Say this"),
    }
    assert read(office("ppt/presentation.xml", parts)).markdown == "## First\n\nSay this\n\nLast"


def test_a_locked_file_is_called_encrypted(refusal):
    assert refusal(compound_file(EncryptedPackage=b"x")).reason == "encrypted"


def test_a_cut_file_is_called_damaged(refusal):
    assert refusal(docx("")[:-40]).reason == "damaged"


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "MAX_TAGS"])
def test_a_zip_bomb_is_refused(refusal, monkeypatch, limit):
    monkeypatch.setattr(archive, limit, 5000)
    assert refusal(docx("<w:p/>" * 5000)).reason == "too large"
