import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.search.conftest import FILLER, RECORDS, marked, names, write_records
from truffler import UsageError
from truffler.search.analysis import analyse
from truffler.search.filter_values import number

BIRDS = "kiwi ostrich penguin"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("BIRDS", BIRDS),
        ("ostrich hurricane", "ostrich storm"),
        ("kiwi AND flightless", "kiwi"),
        ("+kiwi +forest", "kiwi"),
        ("kiwi -vines", "kiwi"),
        ("kiwi NOT vines", "kiwi"),
        ("kiwi AND NOT (vines OR forest)", ""),
        ("(kiwi OR penguin) AND flightless", "kiwi penguin"),
        ("ostrich OR kiwi AND sweet", "ostrich fruit"),
        ("ostrich (hurricane)", "ostrich storm"),
        ('"flightless bird"', "kiwi"),
        ("“bird of New Zealand”", "kiwi"),
        ('"bird flightless"', ""),
        ('bird -"new zealand"', "ostrich penguin"),
        ('"kiwi the kiwi"', ""),
        ('"the who"', "band"),
        ("who", "band"),
        ("hurri*", "storm"),
        ("zzz*", ""),
        ("title:kiwi", "kiwi fruit"),
        ('title:"bird atlas"', "ostrich"),
        ("C++", "code"),
        ("std::vector", "code"),
        ("error:timeout", "code"),
        ('"ostrich', "ostrich"),
        ("ostrich AND", "ostrich"),
        (")ostrich(", "ostrich"),
        ('"', ""),
        ("Haus", "de"),
        ("die Nestern", "de"),
        ("白鳥", "ja"),
        ("鳥", "ja"),
        ('"北海道の湿原"', "ja"),
        ("東京の天気", ""),
        ("site:birds.example", "kiwi ostrich"),
        ("SITE:https://www.Birds.example/ratites/", "kiwi"),
        ("site:farm.example OR site:notbirds.example", "fruit penguin"),
        ("site:birds.example/ratites/kiwi", "kiwi"),
        ("site:birds.example/rat", ""),
        ("kiwi -site:farm.example", "kiwi"),
        ("lang:de-AT", "de"),
        ("ostrich type:record", "ostrich"),
        ("ostrich type:pdf", ""),
        ("type:cyclone", "storm"),
        ("date:2021", "fruit ostrich"),
        ("date:2019..2021", "kiwi fruit ostrich"),
        ("date:2021/11", "fruit"),
        ("bird after:2021", "ostrich penguin"),
        ("before:2021", "kiwi"),
        ("before:2021-06", "kiwi"),
        ("date:2021-01..2021-12", "fruit ostrich"),
        ("bird date:>2021", "penguin"),
        ("date:soon", ""),
        ("bird found:>2000", BIRDS),
        ('"storm category":3..5', "storm"),
        ("storm_category:..3", "gale"),
        ("Storm-Category:4", "storm"),
        ("weight:>3", "kiwi ostrich"),
        ("weight:<=3.5", "kiwi"),
        ('weight:"120 kg"', "ostrich"),
        ("weight:*", "kiwi ostrich"),
        ("damage:>1,000,000", "storm"),
        ("landfall:2005-08", "storm"),
        ("landfall:>2005-09-01", ""),
        ("zoom:>3", ""),
    ],
)
def test_a_query_matches_just_these(wordy, query, expected):
    hits = wordy.search(query)
    assert sorted(names(hits)) == sorted(expected.split())
    assert hits.total == len(hits)


PIECES = [
    *'"()-+*:<>=. \\\0\ud800鳥é',
    "AND ",
    " OR ",
    "NOT ",
    "kiwi",
    "site:",
    "date:",
    "weight:",
    "title:",
    "..",
    "3",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text())
def test_anything_typed_is_a_query(library, query):
    hits = library.search(query, limit=20, explain=True, facets=True)
    assert len(hits) == hits.total <= len(RECORDS)
    assert all("".join(text for text, _ in hit.snippet.pieces()) == hit.snippet.text for hit in hits)


@pytest.mark.parametrize("query", ["(" * 3000 + "ostrich", "NOT " * 900 + "ostrich", "ostrich " * 100_000])
def test_a_huge_query_is_answered(wordy, query):
    assert names(wordy.search(query)) == ["ostrich"]


@pytest.mark.parametrize("end", ["site:farm.example", "-vines", "NOT vines"])
def test_a_filter_past_the_longest_query_is_not_silently_dropped(wordy, end):
    with pytest.raises(UsageError, match="up to 4,000 characters"):
        wordy.search("kiwi " * 800 + end)


def test_a_rare_word_under_a_prefix_and_a_pair_far_down_are_found(own, tmp_path):
    common = " ".join(f"zz{n}" for n in range(250))
    records = {"a": ("A", common, {}), "b": ("B", f"{common} again", {}), "rare": ("C", "zzz", {})}
    records["long"] = ("D", FILLER * 2500 + "\nShelf: upper", {})
    own.add(write_records(tmp_path / "more.jsonl", records), workers=1)
    assert names(own.search("zz*"))[-1] == "rare"
    assert "rare" not in names(own.search("-zz*", limit=20))
    assert names(own.search('"shelf":upper')) == ["long"]


def test_a_blank_query_lists_everything_with_facets(wordy):
    hits = wordy.search("", limit=0, facets=True)
    assert (len(hits), hits.total, hits.facets["type"]) == (0, len(RECORDS), {"record": len(RECORDS)})


def test_facets_count_all_hits_and_not_only_the_page(wordy):
    facets = wordy.search("bird", limit=1, facets=True).facets
    assert facets["site"] == {"atlas.birds.example": 1, "birds.example": 2, "notbirds.example": 1}
    assert facets["date"] == {"2019": 1, "2021": 1, "2023": 1}


@pytest.mark.parametrize(
    ("query", "expected"),
    [("probing forests", ["probes", "forest"]), ("Haus", ["Häusern"]), ("北海道", ["北海道"]), ("C++", ["C++"])],
)
def test_highlights_are_the_words_as_written(wordy, query, expected):
    assert marked(wordy.search(query)[0]) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("flightles ostirch site:birds.example", "flightless ostrich site:birds.example"),
        ("huricaine", "hurricane"),
        ("ostriches", None),
        ("qwxzjk", None),
    ],
)
def test_spelling_is_corrected_to_the_collections_own(wordy, query, expected):
    assert wordy.search(query).suggestion == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("4x", 4),
        ("$1,200.50", 1200.5),
        ("1.200,50 €", 1200.5),
        ("1 200 000", 1200000),
        ("0,125", 0.125),
        ("−3 °C", -3),
        ("F-16", 16),
        (".5 mm", 0.5),
        ("none", None),
    ],
)
def test_numbers_are_read_as_people_write_them(value, expected):
    assert number(value) == expected


def test_a_pages_notes_and_references_are_searched_but_are_not_its_subject(collection, tmp_path):
    (tmp_path / "owl.html").write_text("""<title>Owl</title><main><h1>Owl</h1><p>Owls hunt mice in the dark by hearing
        alone, and their soft feathers let them fly without a sound.<sup><a href="#n1">[1]</a></sup> They nest in barns.
        <h2>Notes</h2><ol class="footnotes"><li id="n1">Payne showed this in a <i>lightless room</i>.</ol>
        <h2>Sources</h2><ul class="references"><li>Núñez, <a href="https://a.org/hidden">Collected Papers</a></ul>""")
    collection.add(tmp_path / "owl.html", model="none", workers=1)
    (owl,) = collection.documents()
    assert "Payne" not in owl.text and "Papers" not in owl.text
    for query, shown in {"payne": "Payne showed", '"lightless room"': "lightless room", "nunez": "Núñez"}.items():
        assert shown in collection.search(query)[0].snippet.text
    assert not collection.search("hidden")
    assert "payn" not in analyse(owl).counts and "owl" in analyse(owl).counts
