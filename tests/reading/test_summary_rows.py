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
        BIRDS.replace("1,Kea", "-,-,-,[克]\n1,Kea"),
        "name,count\nKea,1\nTui,2\nWeka,4\nTotal,7\n",
        "name,span,mass\nunit,cm,grams\nKea,90,900\nTui,40,90\nWeka,55,700\n",
        "name,count,share\nKea,1,33.3%\nTui,1,33.3%\nWeka,1,33.3%\nTotal,3,100%\n",
        "name,share\nKea,33.3%\nTui,33.3%\nWeka,33.3%\nTotal,100%\n",
        "name,count,mean\nKea,3,2000\nTui,4,300\nWeka,5,100\nTotal (3 birds),12,800\n",
        "name,count\nTotal,12\nKea,3\nTui,4\nWeka,5\n",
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
        "name,staff\nTotal,100\nShell,90\nEni,30\nBP,70\n",
        "name,founded,staff\nIberia,1924,90\nTotal,1924,100\nEni,1953,30\nBP,1909,70\n",
        "name,count\nKea,1\nTui,2\nWeka,3\nMoa,6\n",
        "name,hens,cocks,note\nKea,1,5,a\nTui,2,1,b\nWeka,4,2,c\nMoa,7,8,\n",
        "title,year,pages\n[Untitled],n.d.,unpaged\nAtlas,1990,30\nFlora,1991,40\nFauna,1992,55\n",
        "work,year,pages\n[Untitled],[n.d.],[unpaged]\nAtlas,1990,30\nFlora,1991,40\nFauna,1992,55\n",
        "title,year,pages\n,n.d.,unpaged\nAtlas,1990,30\nFlora,1991,40\nFauna,1992,55\n",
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


def test_subtotals_go_and_a_named_row_stays_whatever_it_adds_up(tmp_path):
    table = "name,count\nKea,3\nMoa,4\nSubtotal,7\nOwl,5\nSubtotal,5\nTui,6\nWeka,1\nSubtotal,7\nGrand total,19\n"
    assert count(tmp_path, table) == 5
    assert count(tmp_path, "name,count\nKea,12\nOwl,7\nTern,31\nWren,4\nTui,18\nMoa,28\nStarling,100\n") == 7


def test_a_row_of_dashes_is_blank(tmp_path):
    assert count(tmp_path, BIRDS.replace("1,Kea", ",,,-\n---,---,---,---\n1,Kea")) == 3
