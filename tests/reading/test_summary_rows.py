import random

import pytest

from truffler.reading.records import records

BIRDS = "id,title,text,mass\n1,Kea,A parrot,900\n2,Tui,A singer,90.5\n3,Weka,A rail,700\n"


def count(tmp_path, table):
    (tmp_path / "a.csv").write_text(table, encoding="utf-8")
    return len(list(records(tmp_path / "a.csv")))


@pytest.mark.parametrize(
    "table",
    [
        BIRDS + "Total,,,1690.5\n",
        BIRDS + 'Jumla,,,"1,690.50"\n',
        BIRDS.replace("90.5", '"90,5"') + ',Σύνολο,,"1.690,5"\n',
        BIRDS + ",,,1690.5\n",
        BIRDS + "Total,,,\n",
        BIRDS.replace("3,Weka", "Zwischensumme,,,990.5\n3,Weka"),
        BIRDS.replace("1,Kea", ",,,g\n1,Kea"),
        BIRDS.replace("1,Kea", "-,-,(words),[克]\n1,Kea"),
        "name,count\nKea,1\nTui,2\nWeka,4\nTotal,7\n",
        "name,hens,cocks\nKea,1,5\nTui,2,1\nWeka,4,2\nJumla,7,8\n",
    ],
)
def test_totals_and_units_are_left_out_and_named(tmp_path, caplog, table):
    assert count(tmp_path, table) == 3
    (notice,) = caplog.messages
    assert "was left out as a row of" in notice


@pytest.mark.parametrize(
    "table",
    [
        BIRDS + "4,Total,An oil company,12\n",
        BIRDS + "6,Total,,1690.5\n",
        BIRDS.replace("900", "unknown") + "4,Moa,,\n",
        "title,text\nShell,Oil\nEni,Oil\nBP,Oil\nTotal,\n",
        "name,staff\nShell,90\nEni,30\nBP,70\nTotal,100\n",
        "name,count\nKea,1\nTui,2\nWeka,3\nMoa,6\n",
        "no,title,text\n1,Kea,a\n2,Tui,b\n3,Weka,\n4,Moa,d\n",
        "title,text\n[untitled],\nKea,a\nTui,b\nWeka,c\n",
    ],
)
def test_records_that_look_like_them_stay(tmp_path, caplog, table):
    assert count(tmp_path, table) == 4
    assert not caplog.messages


def test_numbered_rows_with_small_counts_and_blanks_all_stay(tmp_path):
    draw = random.Random(1)
    for _ in range(200):
        size = draw.randint(2, 8)
        rows = (f"{n + 1},Bird {n},{draw.choice(['Seen', 'Heard', ''])},{draw.randint(0, 4)}\n" for n in range(size))
        assert count(tmp_path, "id,title,text,count\n" + "".join(rows)) == size


def test_a_row_of_dashes_is_blank(tmp_path):
    assert count(tmp_path, BIRDS.replace("1,Kea", ",,,-\n---,---,---,---\n1,Kea")) == 3
