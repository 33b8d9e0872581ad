"""A filter only takes hits away, and what is counted or written on a document is found by it."""

import random
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.search.conftest import names, write_records
from truffler import Collection
from truffler.search import hybrid, query_plan, text_index
from truffler.search.syntax import written

SUBJECTS = {
    "Owls": "owl night hunt mouse feather talon barn silent wing roost",
    "Penguins": "penguin ice swim krill colony dive egg cold wing sea",
    "Volcanoes": "volcano lava ash crater magma erupt rock cold sea smoke",
}
SITES = ["birds.example", "www.birds.example", "atlas.birds.example", "rocks.example:8080", "127.0.0.1", "rare.example"]
TAGS = ["read", "READ", "to read", "*", "=x", 'say "hi"', "say hi", "say “hi”", ">100", "a:b", "C++", "C", "AND", "(x"]
ONTOLOGY = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <http://example.org/> .
:birds a skos:Concept; skos:prefLabel "Owl" .
:penguins a skos:Concept; skos:prefLabel "Penguin"; skos:broader :birds .
:volcanoes a skos:Concept; skos:prefLabel "Volcano" ."""
QUERIES = ["", "owl", "wing cold sea", "swimming birds", "ice AND krill", 'wing -talon "owl"', "lava OR mouse", "eru*"]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """With the model, since matching by meaning is what filters could disturb. A fifth of the documents are copies."""
    folder, chance, records = tmp_path_factory.mktemp("mixed"), random.Random(1), {}
    for n in range(150):
        vocabulary = chance.choice([*SUBJECTS.values()]).split()
        body = " ".join(chance.choices(vocabulary, k=chance.choice([6, 12, 30]))) + f" plot{n}"
        title, body, same = records[f"r{chance.randrange(n)}"] if n % 5 == 4 else (chance.choice(vocabulary), body, {})
        site = chance.choices(SITES, [9, 9, 9, 9, 9, 2])[0]
        date, language = chance.choice(["2019", "2020-05", "2020-06-07"]), chance.choice(["en", "en", "de"])
        fields = same or {"date": date, "language": language, "Size": n % 9}
        records[f"r{n}"] = (title, body, fields | {"url": f"https://{site}/{n}"})
    (folder / "nature.ttl").write_text(ONTOLOGY)
    with Collection(folder / "collection") as collection:
        collection.add(write_records(folder / "records.jsonl", records), workers=1)
        collection.ontology.add(folder / "nature.ttl")
        collection.clusters.make(3)
        for id in records:
            collection.annotate.edit(id, tag=chance.sample(TAGS, chance.randrange(3)))
        collection.queries.enabled = False
        yield collection


@pytest.fixture
def shallow(monkeypatch):
    """Makes this collection as large against the search's depths as one of many thousands is."""
    monkeypatch.setattr(query_plan, "_DEPTH", 20)
    monkeypatch.setattr(hybrid, "_POOL", 12)
    monkeypatch.setattr(text_index, "_FIRST_PAGES", 1)
    monkeypatch.setattr(text_index, "_FEW_IDS", 60)


def offered(hits):
    return [(f"{name}:{written(value)}", n) for name, counts in hits.facets.items() for value, n in counts.items()]


def left_of(hits, passing):
    """The copies and the score of each hit that is left when only `passing` documents count."""
    return [(kept, hit.score) for hit in hits if (kept := {hit.id, *hit.copies} & passing)]


def assert_narrows(collection, search, everything, filter):
    passing = set(collection.search.matching(filter))
    expected, found = left_of(everything, passing), search(filter)
    assert [({hit.id, *hit.copies}, hit.score) for hit in found] == expected, filter
    assert found.total == len(expected)
    return found


@pytest.mark.parametrize("rank", ["hybrid", "bm25", "cosine", "lsa"])
def test_a_filtered_list_is_the_whole_one_less_the_rest(mixed, shallow, rank):
    chance = random.Random(rank)
    for query in QUERIES:
        clusters = chance.choice([None, None, 2])

        def search(filter="", query=query, clusters=clusters, limit=200, offset=0):
            options = {"rank": rank, "clusters": clusters, "limit": limit, "offset": offset}
            return mixed.search(f"{query} {filter}", facets=True, **options)

        everything = search()
        for filter, count in chance.sample(offered(everything), min(3, len(offered(everything)))):
            found = assert_narrows(mixed, search, everything, filter)
            assert found.total == count, (query, filter)
            assert list(search(filter, limit=3, offset=2)) == list(found)[2:5]
            further, count = chance.choice(offered(found))
            assert search(f"{filter} {further}", limit=0).total == count
        other = chance.choice([f"-{filter}", f"({filter} OR size:>6)", "size:2..3", "-title:owl", "site:rare.example"])
        assert_narrows(mixed, search, everything, other)
        whole, passing = mixed.search.matching(query, rank=rank), set(mixed.search.matching(other))
        assert mixed.search.matching(f"{other} {query}", rank=rank) == [id for id in whole if id in passing]


def test_every_value_of_every_facet_finds_its_count(mixed):
    for query in ("", "swimming birds"):
        everything = mixed.search(query, limit=0, facets=True)
        assert set(everything.facets) == {"site", "type", "kind", "lang", "tag", "concept", "cluster", "date"}
        assert [(filter, mixed.search(f"{query} {filter}", limit=0).total) for filter, _ in offered(everything)] == (
            offered(everything)
        )
    assert len(mixed.search("", facets=True).facets["tag"]) == len(TAGS) - 2
    assert sum(len(hit.copies) for hit in mixed.search("", limit=200)) > 20


def test_a_tag_finds_the_documents_that_have_it(mixed):
    def plain(tag):
        return tag.lower().replace("“", '"').replace("”", '"')

    tagged = {id: {*map(plain, mixed.document(id).tags)} for id in mixed.search.matching("")}
    for tag in TAGS:
        assert {*mixed.search.matching(f"tag:{written(tag)}")} == {id for id in tagged if plain(tag) in tagged[id]}


def test_similar_documents_clusters_and_operators_are_narrowed_too(mixed, shallow):
    def like(filter=""):
        return mixed.search.like("r0", filter, limit=200, facets=True)

    everything = like()
    for filter, count in offered(everything)[::4]:
        assert assert_narrows(mixed, like, everything, filter).total == count
    whole, near = (mixed.search("wing cold sea", limit=200, clusters=n) for n in (None, 1))
    assert 0 < len(near) < len(whole)
    assert left_of(near, set(range(999))) == left_of(whole, {id for hit in near for id in (hit.id, *hit.copies)})
    assert mixed.search("wing AND lang:de AND sea", limit=50) == mixed.search("wing AND sea lang:de", limit=50)


def test_moving_a_concept_changes_its_count_and_its_filter_alike(mixed, tmp_path):
    with Collection(shutil.copytree(mixed.folder, tmp_path / "moved")) as moved:
        before = moved.search("", facets=True).facets["concept"]
        moved.ontology.change_concept("Penguin", broader=[])
        assert moved.search("concept:owl").total == moved.search("", facets=True).facets["concept"]["Owl"]
        assert moved.search("concept:owl").total < before["Owl"]


def test_spelling_is_corrected_outside_filters_only(wordy):
    assert wordy.search('ostirch -tag:"an ostirch" -site:a.ostirch.example').suggestion == (
        'ostrich -tag:"an ostirch" -site:a.ostirch.example'
    )


NAMES = [
    "Title",
    "Language",
    "Type",
    "Site",
    "Tag",
    "Date",
    "After",
    "Found",
    "Concept",
    "a: b",
    'the "x"',
    "2020",
    "AND",
]
VALUES = [">100", "100", "<100", "A+", "A", "A-", "C++", "C", "C#", "1..2", "1.2", "-5", "5", "*", "**", "=5", "record"]
VALUES += ["en", "2021", '5" disk', '"', "«x»", "a) OR (b", "//x", ":x", "kiwi", "x " * 300 + "y", "x " * 300 + "z"]


def test_any_value_of_any_attribute_finds_just_the_documents_that_were_given_it(own):
    chance, given = random.Random(2), {}
    for id in names(own.search("", limit=20)):
        given[id] = {name: chance.sample(VALUES, 2) for name in NAMES}
        own.annotate.edit(id, set=given[id])
    own.queries.enabled = False
    for name in NAMES:
        quoted = '"' + name.replace('"', '""') + '"'
        for value in VALUES:
            expected = {own.document(id).id for id in given if value in given[id][name]}
            assert {*own.search.matching(f"{quoted}:={written(value)}")} == expected, (name, value)
            assert {*own.search.matching(f"{quoted}:{written(value)}")} >= expected, (name, value)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graded")
    values = [
        *VALUES[:16],
        "150",
        "A+ (stable)",
        "1.2.3",
        "1.2.4",
        "$5",
        "€5",
        *("7%", "<7%", "7 kg", "01234", "1234"),
        "Yes*",
        "-5 °C",
        "9" * 18,
        "9" * 17 + "8",
    ]
    records = {f"={value}": ("Row", f"Row number{n}", {}) for n, value in enumerate([*values, VALUES[-1]])}
    with Collection(folder / "collection") as collection:
        collection.add(write_records(folder / "rows.jsonl", records), model="none", workers=1)
        for id in collection.search.matching(""):
            collection.annotate.edit(id, set={"V": collection.document(id).source_id[1:]})
        yield collection


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("A+", ["A+", "A+ (stable)"]),
        ("a", ["A"]),
        ("A-", ["A-"]),
        ("C", ["C", "-5 °C"]),
        ("C++", ["C++"]),
        ('">100"', [">100"]),
        ("100", ["100"]),
        ("100..200", ["100", ">100", "150"]),
        ("=5", ["5"]),
        ('"1..2"', ["1..2"]),
        ("1.2.3", ["1.2.3"]),
        ("-5", ["-5", "-5 °C"]),
        ('"*"', ["*"]),
        ("**", ["**"]),
        ("$5", ["$5"]),
        ('"7%"', ["7%"]),
        ('"7"', ["7%", "7 kg"]),
        ('"<7"', ["<7%"]),
        ('"01234"', ["01234"]),
        ("01234", ["01234"]),
        ('"1234"', ["1234"]),
        ("yes", ["Yes*"]),
        ("9" * 18, ["9" * 18]),
        ("z", [VALUES[-1]]),
    ],
)
def test_the_signs_in_a_value_count(graded, typed, expected):
    assert sorted(name[1:] for name in names(graded.search(f"v:{typed}", limit=50))) == sorted(expected)


def test_the_year_of_a_typed_date_counts_however_it_is_written(own):
    for typed in "02/11/1921", "c. 1921", "[1921]", "Spring 1921":
        own.annotate.edit("gale", set={"Date": typed})
        assert names(own.search("date:1921")) == names(own.search("before:1950")) == ["gale"]


def test_a_built_in_filter_and_an_attribute_of_its_name_are_both_in_reach(own):
    own.annotate.edit("gale", set={"Title": "Professor", "Language": "de-AT", "Type": "record"})
    assert names(own.search("title:professor")) == names(own.search('"Title":Professor')) == ["gale"]
    assert (names(own.search("language:de-AT")), names(own.search('"language":de-AT'))) == (["de"], ["gale"])
    assert names(own.search('"type":record')) == ["gale"]
    assert not own.search('"title":kiwi')


def test_a_rejection_hides_that_value_and_no_other(own, tmp_path):
    rows = {"bond": ("Bond", "Grade: A+\nGrade: A", {"Colour": "Black[1]"})}
    own.add(write_records(tmp_path / "bond.jsonl", rows), workers=1)
    assert names(own.search("colour:=black")) == ["bond"]
    own.annotate.edit("bond", reject=[("Grade", "A+"), ("Grade", "*"), ("Colour", "Black")])
    assert [own.search(query).total for query in ("grade:A", "grade:A+", '"colour":black')] == [1, 0, 0]


def test_an_index_of_the_first_release_is_built_anew(tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "release" / "stored-0.1.0.zip") as stored:
        stored.extractall(tmp_path)
    with closing(sqlite3.connect(tmp_path / "birds" / "index" / "catalogue.db")) as old:
        assert old.execute("select recipe from state").fetchone()[0].startswith("1 ")
    with Collection(tmp_path / "birds") as birds:
        id = birds.search.matching("")[0]
        birds.annotate.edit(id, set={"Title": "A+"})
        assert birds.search.matching('"title":=a+') == [id]
