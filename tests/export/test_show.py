from dataclasses import replace

from truffler.export.passages import Grader
from truffler.export.viewer import DocumentViewer
from truffler.reading.passages.cutter import cut


def test_passages_are_graded_and_the_topics_words_counted(corpus, copy):
    view = DocumentViewer(copy)(corpus.kiwi)
    birds, taxes = view.passages
    assert (birds.grade, taxes.grade) == ("core", "background")
    assert birds.text + taxes.text == view.document.text
    marked = [birds.text[start:end].lower() for start, end in birds.marks]
    assert birds.topic_words["birds"] == view.topic_words["birds"] == marked.count("birds") + marked.count("bird") >= 4


def test_without_a_topic_nothing_is_graded(corpus, copy, cli):
    copy.database.execute("delete from settings where name = 'topic'")
    assert [passage.grade for passage in DocumentViewer(copy)(corpus.kiwi).passages] == [None, None]
    assert "[core]" not in cli("show", corpus.kiwi).out


def test_show_prints_facts_annotations_and_marked_text(corpus, copy, cli):
    out = cli("show", corpus.kiwi).out
    for part in ("10.1234/kiwi", "Bird (0.90)", "Wing span: 5 cm", "noarchive", "[core] birds ×", "[background]"):
        assert part in out
    assert "\x1b" not in out


def test_an_older_version_and_its_original_can_be_had(copy, cli):
    [old] = cli("show", "moa.txt", "--version", 1, "--json").json
    assert "First draft" in old["text"]
    assert (old["version"], [version["number"] for version in old["versions"]]) == (1, [1, 2])
    assert cli("show", "moa.txt", "--original").out == "Moa\nSecond draft, café."
    assert cli("show", "moa.txt", "--original", "--version", 1).out == "Moa\nFirst draft."
    assert "latest is 2" in cli("show", "moa.txt", "--version", 10**30, status=1).err


def test_an_original_comes_without_its_content_coding(corpus, copy):
    assert DocumentViewer(copy).original(corpus.kiwi) == corpus.kiwi_bytes


def test_the_title_lifts_a_passage_that_does_not_name_its_subject(copy):
    text = "It lives for up to thirty years, and its numbers have fallen since settlers came."
    passages = cut(replace(next(copy.documents.load(copy.documents.ids())), text=text, markdown=""))
    grades = [Grader(copy).graded(passages, title)[0].grade for title in ("", "Birds of New Zealand", "Tax law")]
    assert grades == ["background", "related", "background"]
