import json

import pytest

from tests.files import workbook
from truffler.reading.formats import RECORD_TYPE
from truffler.reading.reader import read
from truffler.reading.records import records
from truffler.types.reading import Original, ReadOptions


def load(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(content, encoding="utf-8")
    return list(records(path))


def reading(record):
    return read(Original(record.original, content_type=RECORD_TYPE), ReadOptions(), careful=True)


def test_a_row_becomes_a_document(tmp_path):
    row = {"_id": 7, "Name": "Kea", "abstract": "A parrot \ud800", "link": "https://a.org", "metadata": {"year": 2020}}
    (record,) = load(tmp_path / "a.jsonl", json.dumps(row))
    assert (record.source_id, record.title, record.text, record.url) == ("7", "Kea", "A parrot", "https://a.org/")
    assert json.loads(record.original) == row
    found = reading(record)
    assert (found.type, found.title, found.text) == ("record", "Kea", "A parrot")
    assert found.metadata == {"pairs": [["year", "2020"]], "date": "2020"}


def test_an_abstract_beside_the_text_is_the_description_however_long(tmp_path):
    abstract = " ".join(["Keas open bins."] * 60)
    row = {"title": "Kea", "text": "A parrot.", "description": "12 pages", "Abstract": abstract}
    found = reading(*load(tmp_path / "a.jsonl", json.dumps(row)))
    assert (found.text, found.description) == ("A parrot.", abstract)


def test_without_a_text_column_the_other_columns_are_the_text(tmp_path):
    (record,) = load(tmp_path / "a.csv", "Survey\nSpecies,Count,Note\nKea,3,\n")
    assert record.text == reading(record).text == "Species: Kea\nCount: 3"


def test_an_empty_text_is_still_a_record(tmp_path):
    (record,) = load(tmp_path / "a.csv", "id,title,text,note\n1,,,x\n")
    assert (record.source_id, reading(record).text) == ("1", "")


def test_made_up_ids_survive_sorting_and_editing_and_never_clash(tmp_path):
    def ids(path, content):
        return [record.source_id for record in load(path, "title,text\n" + content)]

    kea, tui, second_tui = ids(tmp_path / "a.csv", "Kea,a\nTui,b\nTui,b\n")
    assert tui != second_tui
    assert ids(tmp_path / "a.csv", "Tui,b\nKea,corrected\n") == [tui, kea]
    assert ids(tmp_path / "other" / "a.csv", "Kea,a\n") != [kea]


def test_rows_with_one_id_are_all_kept(tmp_path, caplog):
    first, second = load(tmp_path / "a.csv", "id,text\n1,a\n1,b\n")
    assert (first.text, second.text, second.source_id) == ("a", "b", "1") and first.key != second.key
    assert "several rows have the id '1'" in caplog.text


def test_namesakes_keep_their_ids_in_any_order(tmp_path):
    def ids(lines):
        return [record.source_id for record in load(tmp_path / "a.csv", "\n".join(["Title,Author,Text", *lines]))]

    lines = ["Poems,Keats,a", "Poems,Shelley,b", "Poems,Shelley,c"]
    first = ids(lines)
    assert len(set(first)) == 3
    assert ids(lines[::-1]) == first[::-1]
    assert ids(["Poems,Keats,corrected", *lines[1:]]) == first


def test_the_fullest_date_stands(tmp_path):
    found = load(tmp_path / "a.csv", "Title,Year,Date\nKea,2020,2020-03-04\nTui,2021,spring\n")
    assert [reading(record).metadata["date"] for record in found] == ["2020-03-04", "2021"]


def test_only_an_export_gives_its_source_id_before_its_id(tmp_path):
    exported = load(tmp_path / "a.csv", "id,source_id,text,word_count\n1,kea,a,1\n2,,b,1\n3,kea,c,1\n")
    assert [record.source_id for record in exported] == ["kea", "2", "kea#3"]
    assert [record.source_id for record in load(tmp_path / "b.csv", "id,source_id,text\n1,kea,a\n")] == ["1"]


def test_dates_as_spreadsheets_write_them(tmp_path):
    same = ["15/03/2024", "3/15/2024", "15.03.2024", "2024/03/15", "15 Mar 2024", "45366", "2024-03-15 10:00"]
    wanted = dict.fromkeys(same, "2024-03-15") | {"03/04/2024": "2024", "2024 spring": "2024", "123456": None}
    wanted |= dict.fromkeys(["c. 1921", "[1921]", "Spring 1921", "1921?"], "1921") | {"1601": "1601", "n.d.": None}
    table = "text,date\n" + "".join(f"Row {n},{date}\n" for n, date in enumerate(wanted))
    assert [reading(row).metadata.get("date") for row in load(tmp_path / "a.csv", table)] == [*wanted.values()]


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        ("02/11/2023 15/03/2024", "2023-11-02 2024-03-15"),
        ("2-11-2023 3-15-2024", "2023-02-11 2024-03-15"),
        ("02.11.2023 03.15.2024", "2023-02-11 2024-03-15"),
        ("02.11.2023 03.04.2024", "2023-11-02 2024-04-03"),
        ("02/11/23 25/11/23 31/12/99 14/03/85", "2023-11-02 2023-11-25 1999-12-31 1985-03-14"),
        ("02/11/23 11/25/23", "2023-02-11 2023-11-25"),
        ("23-11-02 99-12-31", "2023-11-02 1999-12-31"),
        ("02/11/21 03/04/24", "2021 2024"),
        ("02/11/2023 03/04/2024", "2023 2024"),
        ("02/11/2023 15/03/2024 03/15/2024", "2023 2024-03-15 2024-03-15"),
    ],
)
def test_a_column_shows_the_order_of_its_dates_or_the_user_is_told(tmp_path, caplog, cells, dates):
    found = load(tmp_path / "a.csv", "text,Publication Date\n" + "".join(f"Row,{cell}\n" for cell in cells.split()))
    assert [reading(record).metadata["date"] for record in found] == dates.split()
    assert ("'02/11/2023' in line 2" in caplog.text) == dates.startswith("2023 ")


def test_json_lines_of_one_row_gives_that_row_whatever_lists_it_holds(tmp_path):
    authors = [{"id": 1, "name": "Ann"}, {"id": 2, "name": "Bo"}]
    (record,) = load(tmp_path / "a.jsonl", json.dumps({"text": "A parrot", "authors": authors}))
    assert record.text == "A parrot"
    (record,) = load(tmp_path / "b.jsonl", json.dumps({"bird": "Kea", "seen": [{"day": 1}, {"day": 2}]}))
    assert record.text.startswith("bird: Kea")
    assert [record.title for record in load(tmp_path / "c.jsonl", json.dumps({"rows": authors}))] == ["Ann", "Bo"]


def test_rows_above_a_row_that_passes_for_the_header_are_not_left_out_in_silence(tmp_path, caplog):
    load(tmp_path / "a.csv", "Survey\nBy,Ann\n\ntitle,text\nKea,A parrot\n")
    load(tmp_path / "b.csv", "field,type\nage,integer\ntitle,text\ntown,text\n")
    assert caplog.messages == [
        "b.csv: line 3 was taken for the header, and the 2 rows above it were left out. "
        "If another line is the header, use these names in it: text, title."
    ]


def test_a_sheet_that_is_left_out_is_named_once(tmp_path, caplog):
    (tmp_path / "a.xlsx").write_bytes(workbook(Cover=[["Notes"]], Data=[["title", "text"], ["Kea", "A parrot"]]))
    assert [record.title for record in records(tmp_path / "a.xlsx")] == ["Kea"]
    assert len(caplog.messages) == 1
