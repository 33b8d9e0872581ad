import numpy as np
import pytest

from tests.focus.pages import BIRDS, BREAD, ENGINES, OWLS, PENGUINS, TAXES
from truffler.focus.weights import chance
from truffler.types.signal import total
from truffler.types.topic import Topic

CATS = "Jaguar", "The jaguar is a big spotted cat that hunts deer in the rainforest."
CARS = "Jaguar", "The Jaguar is a luxury sports car with a powerful engine and leather seats."


def score_alone(session, page):
    session.read("page", *page)
    return session.score("page")


def test_a_tiny_site_keeps_its_pages_on_the_topic_and_drops_the_others(start):
    session, pages = start(), {"owls": OWLS, "taxes": TAXES, "engines": ENGINES, "bread": BREAD}
    session.read("", *BIRDS, links={name: page[0] for name, page in pages.items()})
    first = [session.score("")]
    for name, page in pages.items():
        features = session.read(name, *page, links={"": "Home"})
        first.append(session.focus.first_score(session.id(name), features))
    for scores in (np.array(first), session.focus.scores(session.ids("", *pages))):
        assert (scores >= session.focus.threshold).tolist() == [True, True, False, False, False]


def test_the_best_of_a_site_off_the_topic_is_not_kept(start):
    session = start()
    for n, page in enumerate([TAXES, ENGINES, BREAD] * 10):
        session.read(f"p{n}", *page)
    assert session.focus.scores(np.arange(30)).max() < 0.2


def test_meaning_finds_a_page_that_never_names_the_topic(start_with_meaning):
    assert score_alone(start_with_meaning(), PENGUINS) >= 0.5


def test_any_part_of_a_topic_that_lists_several_is_enough(start_with_meaning):
    for page in (OWLS, BREAD):
        assert score_alone(start_with_meaning("birds and baking"), page) >= 0.5


@pytest.mark.parametrize(
    ("topic", "language", "text"),
    [
        ("Vulkane", "de", "Ein Vulkan entsteht, wo Magma aufsteigt. An Vulkanen gibt es oft Vulkanausbrüche."),
        ("火山", "ja", "火山はマグマが噴出してできる地形である。日本には多くの活火山がある。火山の噴火は危険だ。"),
    ],
)
def test_words_alone_judge_other_languages(start_with_words, topic, language, text):
    session = start_with_words(topic)
    session.read("on", "", text, language=language)
    session.read("off", *TAXES)
    assert session.score("on") >= 0.5 > session.score("off")


@pytest.mark.parametrize(
    "steering",
    [
        {"unwanted": ("sports cars",)},
        {"contrast": ("sports car", "engine")},
        {"examples": ("Big cats. Leopards are spotted cats that hunt deer in the rainforest.",)},
        {"expansion": (("big cat", 1.0), ("rainforest", 0.5))},
    ],
    ids=lambda steering: next(iter(steering)),
)
def test_steering_moves_the_judgement_toward_the_sense_that_is_meant(start, steering):
    def preference(topic):
        sessions = start(topic), start(topic)
        for session, page in zip(sessions, (CATS, CARS), strict=True):
            session.read("page", *page)
        return total(sessions[0].focus.explain_page(0)) - total(sessions[1].focus.explain_page(0))

    assert preference(Topic("jaguar", **steering)) > preference(Topic("jaguar")) + 0.3


def test_a_vetoed_word_is_no_evidence_in_any_form(start):
    page, topic = ("Cranes", "Cranes, cranes and one more crane."), Topic("cranes birds", vetoed=("crane",))
    assert score_alone(start(topic), page) < 0.3 < score_alone(start("cranes birds"), page)
    assert not {"crane", "cranes"} & set(start(topic).extractor.words)


def test_the_topic_is_widened_and_is_not_its_own_rival(start_with_meaning):
    summary = start_with_meaning().focus.summary()
    assert summary.words[0] == "birds"
    assert "feathers" in summary.words
    assert "mammals" in summary.contrast[:5]
    assert "birds" not in summary.contrast


def test_passages_are_graded(start):
    assert start().extractor.grade([OWLS[1], TAXES[1], ""]) == ["core", "background", "background"]


def test_a_mark_decides_its_page_moves_its_like_and_can_be_withdrawn(start):
    session = start("jaguar")
    for name, page in {"cat": CATS, "car": CARS, "coupe": ("Jaguar coupe", CARS[1]), "taxes": TAXES}.items():
        session.read(name, *page)
    before = session.score("coupe")
    session.focus.mark(session.id("car"), False)
    assert session.score("car") == 0
    assert session.score("coupe") < before - 0.05
    assert session.score("cat") > session.score("coupe")
    session.focus.mark(session.id("car"), None)
    assert session.score("coupe") == before


def test_a_mark_outlasts_a_new_reading(start):
    session = start()
    session.read("owls", *OWLS)
    session.focus.mark(session.id("taxes"), True)
    for _ in range(2):
        features = session.read("taxes", *TAXES)
        assert session.focus.first_score(session.id("taxes"), features) == 1


def test_a_page_that_is_read_again_is_judged_again(start):
    session = start()
    session.read("page", *TAXES)
    session.read("other", *BREAD)
    assert session.score("page") < 0.5
    features = session.read("page", *OWLS)
    assert session.focus.first_score(session.id("page"), features) >= 0.5
    assert session.score("page") >= 0.5


def test_doubtful_pages_are_near_the_threshold_and_unmarked(start):
    session = start()
    for name, page in {"birds": BIRDS, "taxes": TAXES, "bread": BREAD}.items():
        session.read(name, *page)
    session.read("garden", "Gardens", BREAD[1] * 5 + " Plant a hedge and dig a pond, and a bird may visit.")
    assert session.focus.most_informative(1) == [session.id("garden")]
    session.focus.mark(session.id("garden"), True)
    assert sorted(session.focus.most_informative(10)) == session.ids("birds", "taxes", "bread").tolist()


def test_a_score_derives_from_its_explanation(start):
    session = start()
    for name, page in {"birds": BIRDS, "penguins": PENGUINS, "taxes": TAXES}.items():
        session.read(name, *page, links={"penguins": "Penguins"})
    session.focus.mark(session.id("taxes"), True)
    for name in ("birds", "penguins", "taxes"):
        odds = total(session.focus.explain_page(session.id(name)))
        assert chance(np.array(odds)) == pytest.approx(session.score(name), abs=1e-4)


def test_a_topic_that_names_people_prefers_them_to_their_field(start_with_meaning):
    session = start_with_meaning("biographies of painters")
    session.read("person", "Ida Marsh", "Ida Marsh was an Irish painter. She painted harbours in oil on canvas.")
    session.read("field", "Oil painting", "Oil painting is a technique in which painters bind pigment with oil.")
    assert session.score("person") > max(0.5, session.score("field") + 0.1)


def test_a_word_that_every_page_uses_counts_less_than_a_rare_one(start):
    session = start("garden birds")
    for n, (title, text) in enumerate([TAXES, ENGINES, BREAD] * 4):
        session.read(f"p{n}", title, f"Garden centre news. {text}", links={f"l{n}": "garden news"})
    session.read("", *BREAD, links={"common": "garden", "rare": "birds"})
    for word in ("garden", "birds"):
        session.read(f"about {word}", word, f"Some notes on {word}, in no order. {BREAD[1]}")
    assert session.priority("rare") > 2 * session.priority("common")
    assert session.score("about birds") > 1.5 * session.score("about garden")


def test_a_page_nearer_to_one_word_than_to_the_whole_phrase_loses(start_with_meaning):
    def part(topic, title, text):
        session = start_with_meaning(topic)
        session.read("page", title, text)
        return sum(s.value * s.weight for s in session.focus.explain_page(session.id("page")) if "phrase" in s.reason)

    hawk = ("Hawk", "Hawks are raptors, birds that hunt and kill small animals with their talons.")
    pigeon = ("Pigeon", "Pigeons are plump birds that live in towns, where they eat seeds and crumbs.")
    assert part("birds of prey", *pigeon) < min(part("birds of prey", *hawk), 0)
    assert part("birds and bats", *pigeon) == 0


def test_a_page_that_says_it_is_what_was_excluded_stays_out_among_pages_just_like_it(start_with_meaning):
    session, text = start_with_meaning("birds, but not parrots"), "The {} is a bird of the forest. {} Birds eat seeds."
    sentences = {"kea": "It is a large green parrot.", "robin": "It is smaller than a parrot."}
    names = ["wren", "thrush", "finch", "warbler", "jay", "tit", *sentences]
    for name in names:
        session.read(name, name.title(), text.format(name, sentences.get(name, "")), links=dict.fromkeys(names, "Bird"))
    assert session.score("kea") < 0.2 and session.score("robin") > 0.5
