import pytest

from truffler.focus.features.opening import genus, hypernyms, opening

PROSE = "The dunlin (Calidris alpina) is a small wading bird of the north. It winters on muddy coasts."
CAPTION = "A dunlin feeding at the edge of the tide. Enlarge A dunlin feeding at the edge of the tide."


@pytest.mark.parametrize(
    "before",
    [
        "",
        "Dunlin\nOrder Charadriiformes Family Scolopacidae Genus Calidris\n",
        f"{CAPTION}\n",
        "This is a featured article, and one of our best.\n",
    ],
    ids=["nothing", "fact box", "caption", "notice"],
)
def test_the_opening_is_the_first_prose_about_the_subject(before):
    assert opening("Dunlin", before + PROSE) == PROSE.replace(" (Calidris alpina)", "")


def test_a_page_without_prose_opens_with_its_start():
    assert opening("Waders", "Waders\nDunlin\nKnot") == "Dunlin\nKnot"


@pytest.mark.parametrize(
    ("title", "prose", "expected"),
    [
        ("Dunlin", PROSE, "small wading bird"),
        ("Ada Lovelace", "Ada Lovelace was an English mathematician who wrote programs.", "English mathematician"),
        ("Owl", "Owls are a group of nocturnal hunters.", "nocturnal hunters"),
        ("Amsel", "Die Amsel ist ein Singvogel aus Europa.", "Singvogel"),
        ("Merle", "Le merle est une espèce commune qui chante.", "espèce commune"),
        ("COMMIT", "COMMIT is used to end a transaction.", ""),
        ("Backups", "Disks are cheap.", ""),
    ],
)
def test_the_genus_is_what_the_subject_is_said_to_be(title, prose, expected):
    assert genus(title, prose) == expected


@pytest.mark.parametrize(
    ("later", "is_named"),
    [
        ("It is a small wading bird.", True),
        ("A small, brown bird, dunlin nests on moors.", True),
        ("The dunlin is the commonest of the shore birds.", True),
        ("It is a member of the sandpiper family of birds.", True),
        ("Dunlin, the smallest of these birds, nests on moors.", True),
        ("It is a bird-like animal.", False),
        ("It is a hunter of birds.", False),
        ("They are not birds.", False),
        ("They are larger than birds.", False),
        ("The enemy of the dunlin is a bird.", False),
        ("Its enemy is the merlin. It is a bird.", False),
    ],
)
def test_later_sentences_count_only_where_they_say_what_the_subject_is(later, is_named):
    assert ("bird" in hypernyms("Dunlin", f"The dunlin is an animal of the north. {later}")) == is_named
