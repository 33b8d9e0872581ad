import weakref

import numpy as np
import pytest

from tests.focus.pages import BIRDS, BREAD, OWLS, TAXES
from truffler.focus.signals import unpack_link
from truffler.focus.transfer.priors import TransferPriors
from truffler.focus.weights import chance
from truffler.types.errors import TrufflerError
from truffler.types.reading import Link
from truffler.types.signal import total


@pytest.mark.parametrize(
    "links",
    [
        {"1": "sea birds", "2": "tax forms"},
        {"sea-birds": "more", "tax-forms": "more"},
        {"birds/1": "more", "forms/2": "more"},
        {"1": {"anchor": "here", "context": "birds that nest"}, "2": {"anchor": "here", "context": "pay your tax"}},
        {"1": {"anchor": "more"}, "2": {"anchor": "more", "in_main": False}},
    ],
    ids=["anchor", "name", "folder", "context", "menu"],
)
def test_each_kind_of_evidence_in_a_link_counts(start, links):
    session = start()
    session.read("", *BREAD, links=links)
    better, worse = map(session.priority, links)
    assert 1 > better > worse > 0


def test_meaning_knows_an_instance_of_the_topic(start_with_meaning):
    session = start_with_meaning()
    session.read("", *BREAD, links={"1": "Peregrine falcon", "2": "Municipal bond"})
    assert session.priority("1") > 3 * session.priority("2")


def test_links_follow_the_judgement_of_their_pages_and_marks_reorder_them(start):
    session = start()
    session.read("a", *OWLS, links={"1": "more"})
    session.read("b", *TAXES, links={"2": "more"})
    assert session.priority("1") > session.priority("2")
    session.focus.mark(session.id("a"), False)
    session.focus.mark(session.id("b"), True)
    assert session.priority("1") < session.priority("2")


def crawl_two_folders(session, good="x", bad="y"):
    session.read("", *BREAD, links={f"{folder}/{n}": "more" for folder in (good, bad) for n in range(12)})
    for n in range(6):
        session.read(f"{good}/{n}", *OWLS)
        session.read(f"{bad}/{n}", *TAXES)
    return session


@pytest.mark.parametrize(("good", "bad"), [("x", "y"), ("http://x.test", "http://y.test")])
def test_folders_and_sites_earn_a_record(start, good, bad):
    session = crawl_two_folders(start(), good, bad)
    assert session.priority(f"{good}/9") > 2 * session.priority(f"{bad}/9")


def test_misses_count_against_a_folder(start):
    session = start()
    session.read("", *OWLS, links={f"{folder}/{n}": "more" for folder in "xy" for n in range(12)})
    for n in range(6):
        session.focus.miss(session.id(f"y/{n}"))
    assert session.priority("x/9") > session.priority("y/9")


def test_anchor_words_are_learned(start):
    session = start()
    anchors = {str(n): f"{'violet' if n % 2 else 'orange'} {n}" for n in range(40)}
    session.read("", *BREAD, links=anchors)
    for n in range(20):
        session.read(str(n), *(OWLS if n % 2 else TAXES))
    learned = [
        sum(s.value for s in session.focus.explain_link(session.id(name)) if "led to finds" in s.reason)
        for name in ("31", "32")
    ]
    assert learned[0] > 0 > learned[1]


def test_a_redirect_hands_on_the_evidence_even_through_a_loop(start):
    session = start()
    session.read("", *OWLS, links={"old": "sea birds", "other": "tax forms"})
    before = session.priority("old")
    for source, target in [("old", "step"), ("step", "old"), ("old", "old"), ("old", "step"), ("step", "new")]:
        session.focus.redirect(session.id(source), session.id(target), 0)
        assert session.priority(target) == pytest.approx(before)
    session.score("")
    assert session.priority("new") == pytest.approx(before)


def test_suggestions_are_ranked_before_any_page_is_read(start):
    session = start()
    features = session.extractor.extract_links([Link("http://site.test/birds"), Link("http://site.test/taxes")])
    session.focus.suggest(features, session.ids("birds", "taxes"), np.zeros(2, int))
    assert session.priority("birds") > session.priority("taxes")


def test_an_empty_focus_answers_everything(start):
    focus, nothing = start().focus, np.zeros(0, int)
    assert len(focus.priorities(nothing)) == len(focus.scores(nothing)) == focus.coverage(nothing).remaining == 0
    assert 0 < focus.priorities(np.array([5000]))[0] < 1
    assert focus.scores(np.array([7])).tolist() == [0]
    assert focus.most_informative(3) == focus.explain_page(7) == []
    assert not focus.coverage(nothing).has_dried_up
    assert focus.summary().telling_words == ()
    assert focus.priors().patterns == {}


def test_a_priority_derives_from_its_explanation(start):
    session = crawl_two_folders(start())
    ids = session.ids("x/9", "y/9")
    for address, priority in zip(ids, session.focus.priorities(ids), strict=True):
        assert chance(np.array(total(session.focus.explain_link(address)))) == pytest.approx(priority, abs=1e-5)


def test_playing_back_restores_a_crawl_whatever_was_asked_on_the_way(start):
    live, played = start(), start()
    for session in (live, played):
        for n in range(60):
            links = {f"{m % 3}/{m}": "more" for m in range(n + 1, n + 9)}
            session.read(f"{n % 3}/{n}", *(BIRDS, TAXES, BREAD)[n % 3], links=links)
            if session is live:
                session.focus.priorities(session.ids(*links))
    everything = np.arange(68)
    assert live.focus.scores(everything) == pytest.approx(played.focus.scores(everything), abs=1e-4)
    assert live.focus.priorities(everything) == pytest.approx(played.focus.priorities(everything), abs=1e-4)


def test_many_links_give_the_same_sums_as_few(start, monkeypatch):
    expected = crawl_two_folders(start()).focus.priorities(np.arange(25))
    monkeypatch.setattr("truffler.focus.graph._FEW_LINKS", 4)
    monkeypatch.setattr("truffler.focus.graph._LINKS_AT_ONCE", 4)
    assert crawl_two_folders(start()).focus.priorities(np.arange(25)) == pytest.approx(expected, abs=1e-5)


def test_what_was_learned_can_be_read(start):
    summary = crawl_two_folders(start()).focus.summary()
    assert [word for word, _ in summary.telling_words] == ["owls"]
    assert [pattern for pattern, _ in summary.telling_addresses] == ["site.test/x/"]


def test_lessons_steer_a_new_crawl_even_with_another_model(start, start_with_words):
    saved = crawl_two_folders(start()).focus.priors().to_json()
    for begin in (start, start_with_words):
        session = begin(priors=TransferPriors.from_json(saved))
        session.read("", *BREAD, links={"x/50": "more", "y/50": "more"})
        assert session.priority("x/50") > 2 * session.priority("y/50")


@pytest.mark.parametrize("text", ["", "[]", '{"patterns": {"a": [3, 1]}}', '{"direction": [NaN]}', '{"patterns": 1}'])
def test_damaged_lessons_are_refused(text):
    with pytest.raises(TrufflerError, match="--learn-from"):
        TransferPriors.from_json(text)


def test_promising_links_raise_the_estimate_of_what_is_left(start):
    session = start()
    good, bad = ({f"{name}/{n}": name for n in range(20)} for name in ("birds", "taxes"))
    for n in range(5):
        session.read(f"p{n}", *OWLS, links=good)
        session.read(f"q{n}", *TAXES, links=bad)
    assert (
        session.focus.coverage(session.ids(*good)).remaining > 5 > session.focus.coverage(session.ids(*bad)).remaining
    )


def test_a_crawl_dries_up_after_its_finds_but_not_before_them(start_with_words):
    session, queued, numbers = start_with_words(), np.zeros(0, int), iter(range(2000))

    def read(page, count):
        for _ in range(count):
            session.read(str(next(numbers)), *page)
        return session.focus.coverage(queued).has_dried_up

    assert not read(TAXES, 600)
    assert not read(OWLS, 10)
    assert not read(TAXES, 50)
    assert read(TAXES, 400)


def test_a_short_table_of_contents_on_the_topic_vouches_for_a_page_that_says_little(start_with_meaning):
    session = start_with_meaning()
    anchors = {
        "a": "Owls and other birds of prey",
        "b": "Songbirds, finches and sparrows",
        "c": "Seabirds and penguins",
    }
    anchors |= {"d": "Ducks, geese and wading birds", "listed": "Further notes"}
    session.read("contents", "Birds", ". ".join(anchors.values()), links=anchors)
    session.read("article", "Birds", "Birds have feathers, wings and beaks. " * 40, links={"named": "Further notes"})
    for address in ("listed", "named"):
        session.read(address, "Further notes", "They are counted each spring, when they come back to the coast.")
    assert session.score("listed") > session.score("named")


def signal(session, address, words):
    return sum(s.value for s in session.focus.explain_link(session.id(address)) if words in s.reason)


def test_a_link_named_like_one_find_is_favoured(start_with_meaning):
    session = start_with_meaning()
    session.read("", *BREAD, links={"1": "barn owl", "2": "tawny owl", "3": "emperor penguin"})
    session.read("1", *OWLS)
    session.score("1")
    assert signal(session, "2", "led to finds") > signal(session, "3", "led to finds") + 0.1


def test_stored_signals_are_those_of_the_explanation(start):
    session = start()
    session.read("", *BIRDS, links={"1": "sea birds", "2": "tax forms"})
    ids = session.ids("1", "2")
    for id, packed in zip(ids.tolist(), session.focus.packed_signals(ids), strict=True):
        live = {s.reason: s.value * s.weight for s in session.focus.explain_link(id)}
        stored = {s.reason: s.value * s.weight for s in unpack_link(packed)}
        assert {reason: stored.get(reason, 0) for reason in live} == pytest.approx(live, abs=0.02)


def test_a_replaced_classifier_is_freed_at_once(start):
    session = crawl_two_folders(start())
    replaced = weakref.ref(session.focus._classifier)
    session.score("")
    assert replaced() is None
