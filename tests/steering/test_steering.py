"""The whole way from a topic to a search, with the real encoder."""

import shutil

import pytest

from tests.sites import Site, page
from truffler import Collection

BIRDS = {
    "Kiwi": "The kiwi is a flightless bird of New Zealand. It has hair-like feathers, a long beak and lays a huge egg.",
    "Barn owl": "The barn owl is a nocturnal bird of prey. It hunts mice on silent wings and nests in hollow trees.",
    "Heron": "Herons are wading birds with long legs. They stand in shallow water and spear fish with their bills.",
    "Albatross": "Albatrosses are seabirds with the longest wings of all. They glide over oceans and nest on islands.",
    "Sparrow": "The sparrow is a small songbird with brown plumage. Flocks feed on seeds and build nests under eaves.",
}
TRAINS = {
    "Steam locomotive": "A steam locomotive burns coal to boil water, and pulls trains of wagons along a railway.",
    "Railway station": "A railway station has platforms where passenger trains stop, a ticket office and a timetable.",
    "Rail gauge": "The gauge of a railway is the distance between the rails of the track on which trains run.",
}
OTHERS = {
    "Income tax": "Income tax is paid to the state on wages and profits. The rate rises with the amount earned.",
    "Mortgage": "A mortgage is a loan from a bank to buy a house. The borrower pays interest every month.",
    "Sourdough": "Sourdough is bread raised by wild yeast. The dough of flour and water rests overnight before baking.",
    "Chess opening": "A chess opening is the first moves of a game, in which both players develop their pieces.",
}


def path_of(title):
    return "/" + title.replace(" ", "-")


@pytest.fixture(scope="module")
def site():
    texts = OTHERS | TRAINS | BIRDS
    routes = {path_of(title): page(title, text) for title, text in texts.items()}
    site = Site(routes | {"/": page("Index", "", {path_of(title): title for title in texts})})
    yield site
    site.close()


@pytest.fixture(scope="module")
def crawled(site, tmp_path_factory):
    with Collection(tmp_path_factory.mktemp("crawled")) as collection:
        collection.crawl("birds", seeds=[site.url()], delay=0, concurrency=1, workers=1)
    return collection, site.paths


@pytest.fixture
def birds(crawled, site, collection):
    """A copy to change. The site must not be asked for anything meanwhile."""
    shutil.copytree(crawled[0].folder, collection.folder)
    requests = len(site.log)
    yield collection
    assert len(site.log) == requests


def kept(collection):
    return {document.title for document in collection.documents()} - {"Index"}


def test_pages_on_the_topic_are_fetched_first_kept_and_found(crawled):
    collection, paths = crawled
    assert len(set(paths[1:6]) & set(map(path_of, BIRDS))) >= 4
    assert kept(collection) == set(BIRDS)
    assert collection.search("flightless birds of New Zealand")[0].title == "Kiwi"


def test_one_request_at_a_time_gives_the_same_crawl(crawled, site, collection):
    before = len(site.paths)
    collection.crawl("birds", seeds=[site.url()], delay=0, concurrency=1, workers=1)
    assert site.paths[before:] == crawled[1]
    assert [d.score for d in collection.documents(all=True)] == [d.score for d in crawled[0].documents(all=True)]


def test_why_gives_the_path_and_the_parts_of_the_score(birds, site, cli):
    trace = birds.why(site.url("/Mortgage"))
    assert (trace.state, [step.anchor for step in trace.path]) == ("dropped", ["", "Mortgage"])
    assert sum(signal.value * signal.weight for signal in trace.page_signals) < 0
    assert "What made the link's priority" in cli("why", site.url("/Kiwi")).out
    assert "--seed" in cli("why", site.url("/unheard-of"), status=1).err


def test_a_new_topic_or_threshold_judges_what_is_stored_again(birds, cli):
    cli("topic", "railways")
    assert kept(birds) == set(TRAINS)
    assert birds.search("locomotive")[0].title == "Steam locomotive"
    assert birds.document(birds.search("locomotive")[0].id).keywords
    assert not birds.search("flightless", rank="bm25")
    cli("topic", "--threshold", 0)
    assert len(kept(birds)) == 12


def test_a_vetoed_word_leaves_the_topic_until_it_is_allowed(birds):
    word = birds.topic.view().widened[-1]
    birds.topic.change(veto=[word])
    assert word not in birds.topic.view().widened
    birds.topic.change(allow=[word.upper()])
    assert word in birds.topic.view().widened


def test_marks_come_from_a_spreadsheet_and_outlast_a_change_of_topic(birds, site, cli, tmp_path):
    (sheet := tmp_path / "checked.csv").write_text(
        f"Name;Link\nTax;{site.url('/Income-tax')}\nNone;{site.url('/no')}\n"
    )
    printed = cli("mark", sheet, "--keep", status=1)
    assert "Marked 1 document" in printed.out and "Not marked" in printed.err
    cli("mark", site.url("/Heron"), "--drop")
    birds.topic.change("birds and their nests")
    assert "Income tax" in kept(birds) and "Heron" not in kept(birds)
    cli("mark", sheet, site.url("/Heron"), "--clear", status=1)
    assert kept(birds) == set(BIRDS)


def test_review_asks_in_a_terminal_and_lists_otherwise(birds, cli, monkeypatch):
    first, second, _ = (row["id"] for row in cli("review", "--limit", 3, "--json").json)
    answers = iter(["what?", "k", "drop", "q"])
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: next(answers))
    cli("review", "--limit", 3)
    assert {d.id: d.mark for d in birds.documents(all=True) if d.mark is not None} == {first: True, second: False}


def test_an_example_page_is_fetched_once_and_charged(site, collection):
    before = len(site.paths)
    settings = {"examples": [site.url("/Rail-gauge")], "seeds": [site.url()], "delay": 0, "workers": 1}
    collection.crawl("transport", max_pages=4, unwanted="money", **settings)
    assert sorted(site.paths[before:]) == sorted(["/", *map(path_of, TRAINS)])
    assert collection.topic.view().examples == ["Rail gauge"]


def test_an_ontology_widens_the_topic_and_an_ambiguous_one_shows_its_senses(site, cli, collection, tmp_path):
    (outline := tmp_path / "things.txt").write_text("Machines\n  Cranes\n    Hoists\nBirds\n  Cranes\n    Brolgas\n")
    options = ("--seed", site.url(), "--delay", 0, "--max-pages", 1, "--workers", 1)
    assert "several senses" in cli("crawl", "cranes", "--ontology", outline, *options).err
    cli("topic", "--sense", "birds")
    assert set(collection.topic.view().concepts) == {"Cranes"}
    assert [phrase for phrase, _ in collection._open().database.settings.topic["expansion"] if " " not in phrase] == [
        "Brolgas"
    ]


def test_what_one_crawl_learned_starts_another(crawled, site, collection):
    collection.crawl("birds", seeds=[site.url()], learn_from=crawled[0].folder, delay=0, max_pages=4, workers=1)
    assert len(kept(collection)) == 3
