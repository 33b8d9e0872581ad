import pytest

from truffler.discovery.bookmarks.relevance import rank_bookmarks
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.types.signal import total
from truffler.types.starts import Bookmark
from truffler.types.topic import Topic

OTHERS = [Bookmark(f"other{n}", "Quarterly tax return", tags=("money", "toread")) for n in range(12)]


def ranked(bookmarks, topic=None, encoder=None):
    found = rank_bookmarks([*bookmarks, *OTHERS], TopicSimilarity(topic or Topic("birds"), encoder))
    assert all(one.score == pytest.approx(total(one.signals)) for one in found)
    return [one.bookmark.url for one in found]


def test_a_tag_a_folder_or_a_title_is_enough_and_together_they_are_more():
    bookmarks = [
        Bookmark("folder", folders=("Nature", "Birds")),
        Bookmark("tag", tags=("SeaBirds",)),
        Bookmark("both", "A bird a day", tags=("bird",)),
    ]
    assert ranked(bookmarks) == ["both", "tag", "folder"]


def test_the_ontology_and_the_model_reach_other_words(encoder):
    bookmarks = [Bookmark("owls", "Barn owls and their nests", tags=("owls",))]
    assert ranked(bookmarks) == []
    assert ranked(bookmarks, Topic("birds", expansion=(("owl", 0.8),))) == ["owls"]
    assert ranked(bookmarks, encoder=encoder) == ["owls"]


def test_a_tag_that_goes_with_the_topic_s_counts_and_a_common_one_does_not():
    company = [Bookmark(f"b{n}", tags=("birds", "twitching", "toread")) for n in range(4)]
    found = ranked([*company, Bookmark("related", tags=("twitching",))])
    assert found == ["b0", "b1", "b2", "b3", "related"]


def test_many_savers_lift_a_bookmark_but_only_one_on_the_topic():
    bookmarks = [Bookmark("one", "Birds"), Bookmark("many", "Birds", people=5), Bookmark("off", "Cars", people=900)]
    assert ranked(bookmarks) == ["many", "one"]


def test_an_unwanted_tag_outweighs_a_wanted_one():
    bookmarks = [Bookmark("game", "Birds", tags=("birds", "angry"))]
    assert ranked(bookmarks, Topic("birds", unwanted=("angry birds",))) == []
