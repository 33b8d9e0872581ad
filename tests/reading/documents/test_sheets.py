import struct

from tests.files import compound_file, open_document, workbook


def ods(*rows):
    return open_document("spreadsheet", f'<table:table table:name="Sheet1">{"".join(rows)}</table:table>')


def ods_row(content, rows=1, columns=1):
    kind = ' office:value-type="string"' if content else ""
    cell = f'<table:table-cell table:number-columns-repeated="{columns}"{kind}>{content}</table:table-cell>'
    return f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'


def test_values_read_as_the_sheet_shows_them(read):
    rows = [["Count", 12.0], ["Share", 0.1 + 0.2], ["Source", ("https://example.org/", "Survey")]]
    reading = read(workbook(Birds=rows, Empty=[]), name="counts.xlsx")
    assert (reading.type, reading.title) == ("xlsx", "counts")
    assert reading.text == "Birds\nCount\t12\nShare\t0.3\nSource\tSurvey"
    assert reading.links[0][:3] == ("https://example.org/", "Survey", "Source")
    assert reading.metadata["pairs"][0] == ["Count", "12"]


def test_a_huge_sparse_sheet_is_refused_before_it_is_loaded(refusal):
    assert refusal(workbook(Sheet1={(0, 0): "a", (1_048_575, 16_383): "z"})).reason == "too large"
    assert refusal(ods(ods_row("<text:p>a</text:p>", 1_000_000, 16_000))).reason == "too large"


def test_the_empty_cells_that_pad_a_sheet_do_not_count(read):
    link = '<text:p><text:a xlink:href="https://example.org/">Kea</text:a></text:p>'
    reading = read(ods(ods_row(link), ods_row("", 1_048_575, 1024)))
    assert (reading.type, reading.text, reading.links[0].anchor) == ("ods", "Kea", "Kea")


def test_a_locked_xls_is_called_encrypted(refusal):
    records = struct.pack("<HH16x", 0x0809, 16) + struct.pack("<HH6x", 0x002F, 6)
    assert refusal(compound_file(Workbook=records)).reason == "encrypted"
