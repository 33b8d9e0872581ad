import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.files import pdf, workbook
from truffler.reading.columns import BadRow
from truffler.reading.tables import rows
from truffler.types.errors import UnreadableError

WANTED = {"id": (), "text": ("full text", "body")}
EXPECTED = [("007", "Le café, très chaud"), ("12", "Kea")]
CSV = 'id,text\n007,"Le café, très chaud"\n12,Kea\n'
OBJECTS = [{"_id": "007", "body": "Le café, très chaud"}, {"_id": 12.0, "body": "Kea"}]
FIRST, SECOND = map(json.dumps, OBJECTS)
SAVED = {
    "clean": CSV,
    "byte-order mark and CRLF": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "Windows code page": CSV.encode("cp1252"),
    "UTF-16 with tabs": "id\ttext\n007\tLe café, très chaud\n12\tKea\n".encode("utf-16"),
    "semicolons": "ID; Full_Text \n007;Le\xa0café, très chaud\n12.0;Kea\n",
    "declared separator": "sep=^\nid^text\n007^Le café, très chaud\n12^Kea\n",
    "title and blank rows": f"Survey,\nExported,2024\n,\n\n{CSV}\n,\n",
    "header repeated": CSV.replace("12,", "id,text\n12,"),
    "fenced": f"```csv\n{CSV}```\n",
    "gzip": gzip.compress(CSV.encode()),
    "JSON Lines": f"{FIRST}\n\n{SECOND}",
    "JSON array": json.dumps(OBJECTS, indent=2),
    "trailing comma": f"[{FIRST},\n{SECOND},]",
    "wrapped": json.dumps({"id": "export", "response": {"docs": OBJECTS}}),
    "wrapped, a row a line": f'{{"rows": [\n{FIRST},\n{SECOND}\n]}}',
    "filed by id": json.dumps({key: {"text": text} for key, text in EXPECTED}),
    "workbook": workbook(
        Cover=[["Notes"]], Data=[["Survey"], [], ["", "Id", "Text"], ["", *EXPECTED[0]], ["", 12, "Kea"]]
    ),
}


@pytest.fixture
def table(tmp_path):
    def table(content, required=("text",), **options):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        found = rows(path, WANTED, required, **options)
        return [row.line if isinstance(row, BadRow) else (row.identifier("id"), row.text("text")) for row in found]

    return table


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(table, way):
    assert table(SAVED[way]) == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,a\n2,"never closed\n3,c\n',
        "id,text\n1,a\n2,b,stray\n3,c\n",
        "id,text\n1,a\n2,\n3,c\n",
        '{"id":1,"text":"a"}\n\n{"id":2,"te\n{"id":3,"text":"c"}',
        '{"id":1,"text":"a"}\n\n42\n{"id":3,"text":"c"}',
        '[\n {"id":1,"text":"a"},\n {"id":2 "text":"b"},\n {"id":3,"text":"c"}\n]',
    ],
)
def test_a_bad_row_is_reported_by_line_and_the_rest_go_on(table, content):
    assert table(content) == [("1", "a"), 3, ("3", "c")]


def test_commas_in_a_single_column_belong_to_the_text(table):
    assert table("text\nkea, kaka\ntui, weka\n") == [("", "kea, kaka"), ("", "tui, weka")]


def test_a_table_with_no_header_gets_the_names_given(table):
    assert table("1\tkea\n2\ttui\n", headerless=("id", "text")) == [("1", "kea"), ("2", "tui")]
    assert table("kea, kaka\ntui, weka\n", headerless=("id", "text")) == [("", "kea, kaka"), ("", "tui, weka")]


def test_a_lone_row_with_a_list_in_it_is_not_taken_for_a_wrapper(table):
    assert table('{"id": 1, "text": "kea", "authors": [{"id": 5}, {"id": 6}]}') == [("1", "kea")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,words\n1,a\n", "name one column 'text'; the columns are: id, words"),
        ("id,text\n", "no rows"),
        ("", "no rows"),
        (pdf(""), "save it as CSV"),
        (gzip.compress(CSV.encode())[:-9], "damaged"),
    ],
    ids=range(5),
)
def test_a_file_that_is_no_use_is_refused_with_the_cause(table, content, message):
    with pytest.raises(UnreadableError, match=message):
        table(content)


@given(st.lists(st.text('aé ,;|\t"\n').map(lambda text: f"x{text}x"), min_size=1), st.sampled_from(",;\t|"))
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, texts, separator):
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    path = tmp_path_factory.mktemp("table") / "table.csv"
    path.write_bytes(written.getvalue().encode())
    assert [row.text("text") for row in rows(path, WANTED)] == texts
