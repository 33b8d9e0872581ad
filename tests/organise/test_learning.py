import json
from pathlib import Path

import pytest

from truffler import Collection
from truffler.ontology.outline import read_outline
from truffler.organise.learning.glossary import Glossary, SourceText
from truffler.organise.learning.statements import LexicalPatterns
from truffler.types.concept import Ontology
from truffler.types.errors import TrufflerError

SUBJECTS = {
    "owl": "Owls are birds of the night. An owl has soft feathers, and owls nest in barns. Of all birds, "
    "the owl is the quietest. Birds such as owls prey on mice.",
    "penguin": "Penguins are birds of the ice. A penguin has stiff feathers and flippers, and penguins live on "
    "krill. Of all birds, the penguin is the best diver.",
    "steam": "Steam locomotives are locomotives with boilers. A steam locomotive needs coal, and the steam locomotive "
    "was the pride of the railway.",
    "diesel": "Diesel locomotives are locomotives with an oil engine. A diesel locomotive is cheap, and the diesel "
    "locomotive is common on the railway.",
}


def filled(folder, model):
    records = folder / "records.jsonl"
    with records.open("w") as file:
        for name, text in SUBJECTS.items():
            for n in range(6):
                own = " ".join(f"It was {1000 * n + 17 * m + len(name)}." for m in range(12))
                print(json.dumps({"id": f"{name}{n}", "text": f"{text} {own}"}), file=file)
    collection = Collection(folder / "collection")
    collection.add(records, model=model, workers=1)
    return collection


@pytest.fixture(scope="module", params=[None, "none"])
def stocked(request, tmp_path_factory):
    with filled(tmp_path_factory.mktemp("learning"), request.param) as collection:
        yield collection


def above(ontology, name):
    return ontology.path(ontology.find(name)[0].iri)[:-1]


def test_terms_go_under_broader_terms(stocked):
    learned = stocked.ontology.learn()
    assert "Birds" in above(learned, "Penguins")
    assert above(learned, "Steam locomotives")[-1] == "Locomotives"
    assert "Birds" not in above(learned, "Locomotives")
    assert list(stocked.ontology.learn()) == list(learned)


def test_the_size_is_a_limit(stocked):
    assert 1 <= len(stocked.ontology.learn(size=3)) <= 3


@pytest.mark.parametrize("name", ["more.ttl", "more.txt"])
def test_additions_are_proposed_in_their_place_and_can_be_merged(stocked, cli, name):
    Path("mine.txt").write_text("Nature\n  Birds\n    Owls\n  Trees\nLocomotives\n")
    folder = ("-c", stocked.folder)
    cli("ontology", "add", "mine.txt", *folder)
    cli("ontology", "learn", "--extend", "-o", name, *folder)
    assert not stocked.ontology.read(name).find("Trees")
    assert not stocked.ontology.get().find("Penguins")
    cli("ontology", "add", name, "--merge", *folder)
    extended = stocked.ontology.get()
    assert above(extended, "Penguins") == ("Nature", "Birds")
    assert [len(extended.find(label)) for label in ("Trees", "Owls", "Birds")] == [1, 1, 1]


def test_adding_an_ontology_files_the_documents_and_removing_it_clears_them(stocked):
    stocked.ontology.add(Ontology(read_outline("Birds\n  Owls\n  Penguins\nLocomotives")))
    assert [(top.label, top.documents) for top in stocked.ontology.tree(depth=1)] == [
        ("Birds", 12),
        ("Locomotives", 12),
    ]
    stocked.ontology.remove()
    assert not any(document.concepts for document in stocked.documents())


def test_too_few_documents_are_refused(collection):
    collection.ontology.add("default")
    with pytest.raises(TrufflerError, match="at least 5"):
        collection.ontology.learn()


def test_the_text_itself_gives_kinds_synonyms_and_definitions():
    body = (
        "The heat pump is a machine that moves warmth indoors. A heat pump (HP) is cheap. The heat pump, also called a "
        "reverse refrigerator, is common. Appliances such as heat pumps are dear. We like appliances, and appliances."
    )
    texts = [SourceText("Heat pump", body)] * 2
    glossary = Glossary(texts, "en", lambda *_: None)
    said, pump = LexicalPatterns(glossary, texts), glossary.exactly("heat pumps")
    assert [glossary.labels[term] for term in said.kinds[pump]] == ["Appliances"]
    assert set(said.aliases[pump]) == {"HP", "reverse refrigerator"}
    assert said.definitions[pump] == "a machine that moves warmth indoors"


def test_nothing_is_learned_from_documents_that_are_gone(tmp_path):
    with filled(tmp_path, "none") as collection:
        for document in list(collection.documents()):
            if document.source_id.startswith("penguin"):
                collection._open().documents.mark_gone(document.id)
        learned = collection.ontology.learn()
    assert learned.find("Owls") and not learned.find("Penguins")
