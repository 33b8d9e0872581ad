import io
import struct

import pytest
import xlsxwriter

from tests.files import OFFICE, office, open_document, relationships
from truffler.reading.documents.number_formats import formatter
from truffler.reading.documents.sheet_details import _xls_scripts

EXPECTED = (
    "10⁻⁵ of H₂O in 2019[^1], we say\n\n"
    "| Place | Bird | Count |\n| --- | --- | --- |\n| Bay | Tern | 3 |\n| Bay | Gull | 1 |\n| Total |  | 4 |\n\n"
    "[^1]: At dawn."
)


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def word(body):
    note = f'<w:footnote w:id="7"><w:p>{run("At dawn.")}</w:p></w:footnote>' * ("footnoteReference" in body)
    parts = {
        "word/document.xml": f'<w:document {OFFICE} xmlns:m="urn:m"><w:body>{body}</w:body></w:document>',
        "word/_rels/document.xml.rels": relationships(n=("footnotes", "notes.xml")),
        "word/notes.xml": f"<w:footnotes {OFFICE}>{note}</w:footnotes>",
    }
    return office("word/document.xml", parts)


def docx():
    def cell(text, properties=""):
        return f"<w:tc><w:tcPr>{properties}</w:tcPr><w:p>{run(text)}</w:p></w:tc>"

    up, down = (f'<w:vertAlign w:val="{where}script"/>' for where in ("super", "sub"))
    rows = [
        cell("Place") + cell("Bird") + cell("Count"),
        cell("Bay", '<w:vMerge w:val="restart"/>') + cell("Tern") + cell(3),
        cell("", "<w:vMerge/>") + cell("Gull") + cell(1),
        cell("Total", '<w:gridSpan w:val="2"/>') + cell(4),
    ]
    return word(
        f"<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run(10)}{run('-', up)}{run(5, up)}{run(' of H')}</w:p>"
        f'<w:p>{run(2, down)}{run("O in 2019")}<w:r><w:footnoteReference w:id="7"/></w:r>{run("secret", "<w:vanish/>")}'
        f"{run(', we say')}</w:p><w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in rows)}</w:tbl>"
    )


def odt():
    def cell(text, span=""):
        return f"<table:table-cell {span}><text:p>{text}</text:p></table:table-cell>"

    covered = "<table:covered-table-cell/>"
    rows = [
        cell("Place") + cell("Bird") + cell("Count"),
        cell("Bay", 'table:number-rows-spanned="2"') + cell("Tern") + cell(3),
        covered + cell("Gull") + cell(1),
        cell("Total", 'table:number-columns-spanned="2"') + covered + cell(4),
    ]
    styles = "".join(
        f'<style name="{name}"><text-properties text-position="{position} 58%"/></style>'
        for name, position in [("up", "super"), ("down", "-33%")]
    )
    body = (
        '<text:p>10<text:span text:style-name="up">-5</text:span> of H<text:span text:style-name="down">2</text:span>'
        "O in 2019<text:note><text:note-citation>4</text:note-citation><text:note-body><text:p>At dawn.</text:p>"
        "</text:note-body></text:note>, we say</text:p>"
        f"<table:table>{''.join(f'<table:table-row>{row}</table:table-row>' for row in rows)}</table:table>"
    )
    return open_document("text", body, {"styles.xml": f"<styles>{styles}</styles>"})


def rtf():
    three = r"\cellx1000\cellx2000\cellx3000\intbl "
    return (
        r"{\rtf1 10{\super -5} of H\sub 2\nosupersub O in \deleted 2018\deleted0 2019"
        r"{\super\chftn{\footnote\plain\chftn At dawn.}}, we say\par"
        rf"\trowd{three}Place\cell Bird\cell Count\cell\row\trowd\clvmgf{three}Bay\cell Tern\cell 3\cell\row"
        rf"\trowd\clvmrg{three}\cell Gull\cell 1\cell\row\trowd\cellx2000\cellx3000 Total\cell 4\cell\row\pard}}"
    )


@pytest.mark.parametrize("made", [docx, odt, rtf])
def test_word_processors_keep_scripts_notes_and_merged_cells(read, made):
    reading = read(made())
    assert reading.markdown == EXPECTED
    assert reading.text.startswith("10⁻⁵ of H₂O in 2019, we say\n")
    assert reading.text.endswith("\nAt dawn.")


def test_equations_and_the_symbol_font_keep_their_meaning(read):
    def math(name, **parts):
        return f"<m:{name}>{''.join(f'<m:{key}><m:t>{text}</m:t></m:{key}>' for key, text in parts.items())}</m:{name}>"

    equations = [math("f", num=3, den=4), math("f", num="a+b", den=2), math("sSup", e=10, sup=5), math("rad", e="x+1")]
    body = run(1) + run(", ").join(f"<m:oMath>{one}</m:oMath>" for one in equations)
    micro = run(", 5 ") + '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>' + run("g")
    assert read(word(f"<w:p>{body}{micro}</w:p>")).text == "1 3/4, (a+b)/2, 10⁵, √(x+1), 5 μg"
    assert read(r"{\rtf1{\fonttbl{\f0 Times;}{\f1\fcharset2 Symbol;}}\f0 5 {\f1 m}g}").text == "5 μg"


def test_a_sheet_keeps_formats_scripts_and_merged_cells(read):
    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:A3", "Bay")
        for row, (value, code) in enumerate([(0.125, "0.0%"), (45397, "dd/mm/yyyy"), (1.25, "[h]:mm")]):
            sheet.write(row, 1, value, book.add_format({"num_format": code}))
        sheet.write_rich_string("C1", "10", book.add_format({"font_script": 1}), "5")
    assert read(buffer.getvalue()).text == "Bay\t12.5%\t10⁵\nBay\t2024-04-15\nBay\t30:00:00"


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("0%", 0.125, "13%"),
        ("0.00\\ %", 0.07, "7.00 %"),
        ("# ?/?", -1.75, "-1 3/4"),
        ("# ?/16", 0.5, "1/2"),
        ("00000", 2134, "02134"),
        ("[$€-407]#,##0.00;[Red]-0", 1200.5, "€1200.50"),
        ('0.0" kg"', 3.25, "3.25 kg"),
        ('0"%"', 12, "12%"),
        *((code, 1, None) for code in ["General", "#,##0.00", "0.0E+00", "d/m/yyyy", '#,##0,"k"', "@", ""]),
    ],
)
def test_number_formats(code, value, shown):
    how = formatter(code)
    assert (how and how(float(value))) == shown


def test_a_string_of_an_xls_may_go_on_in_the_next_record():
    plain, rich = struct.pack("<HB2s", 2, 0, b"ab"), struct.pack("<HBH1s", 3, 8, 1, b"1")
    rest = b"\1" + "05".encode("utf-16-le") + struct.pack("<HH", 2, 1)
    assert list(_xls_scripts([plain + rich, rest], [0, 1])) == [(1, "10⁵")]
