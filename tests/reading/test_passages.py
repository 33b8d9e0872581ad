import random
import re
from types import SimpleNamespace

import pytest
from markdown_it import MarkdownIt

from truffler.language.words import count_words
from truffler.reading.documents.builder import TextBuilder
from truffler.reading.passages.cutter import cut
from truffler.reading.passages.outline import section_at
from truffler.reading.reader import read
from truffler.types.errors import UsageError
from truffler.types.reading import Original, ReadOptions

URL = "https://example.org/page"
SENTENCE = "Kiwis lay very large eggs in burrows under the forest. "
LETTERS = str.maketrans("0123456789", "ghijklmnop")
PARSER = MarkdownIt("commonmark").enable("table")


def document(reading):
    fields = {name: getattr(reading, name) for name in ("type", "text", "markdown", "metadata")}
    return SimpleNamespace(id=7, url=URL, **fields)


def page(body):
    html = f"<!doctype html><meta charset=utf-8><title>Page</title><main>{body}</main>"
    return document(read(Original(html.encode(), URL), ReadOptions(select="main"), careful=True))


def plain(text, type="text"):
    return SimpleNamespace(id=7, url=URL, type=type, text=text, markdown="", metadata={})


def tokens(text):
    return re.findall(r"w\d+x", text)


class Invented:
    """A random page in which no word occurs twice, so that each can be followed into the passages."""

    def __init__(self, seed):
        self.chance, self.count = random.Random(seed), 0
        self.sections, self.codes, self.rows, self.headings = {}, [], [], set()
        self.html, path = [], []
        for number in range(self.chance.randint(1, 6)):
            level, title = self.chance.randint(2, 4), self.words(2)
            path = [*(outer for outer in path if outer[0] < level), (level, title)]
            body = "".join(self.block() for _ in range(self.chance.randint(0, 5)))
            self.html.append(f'<h{level} id="s{number}">{title}</h{level}>{body}')
            self.headings.update(tokens(title))
            self.sections |= dict.fromkeys(tokens(self.html[-1]), (f"s{number}", tuple(name for _, name in path)))

    def words(self, most):
        first, self.count = self.count, self.count + self.chance.randint(1, most)
        return " ".join(f"w{number}x" for number in range(first, self.count))

    def prose(self):
        shapes = ["A {}.", "A {}.", "# {}!", "<a href='/x'>See. A {}</a>", "<code>a[0]({}) | *</code>", "<b>{}</b>:"]
        count = self.chance.choice([1, 2, 15])
        return " ".join(self.chance.choice(shapes).format(self.words(6)) for _ in range(count))

    def block(self):
        chance = self.chance
        match chance.choice(["prose", "prose", "run-on", "code", "table", "list", "quote"]):
            case "code":
                starts = ["# ", "", "  ", "| ", "``` ", "\n", "- "]
                self.codes.append(
                    "\n".join(chance.choice(starts) + self.words(4) for _ in range(chance.randint(1, 25)))
                )
                return f"<pre>{self.codes[-1]}</pre>"
            case "table":
                header, *rows = [(self.words(2), self.words(12)) for _ in range(chance.randint(2, 12))]
                self.rows += [(header, row) for row in rows]
                cells = "".join("<tr><td>{}<td>{}".format(*row) for row in rows)
                return "<table><tr><th>{}<th>{}{}</table>".format(*header, cells)
            case "list":
                return f"<ol><li><p>{self.prose()}</p>{self.block()}<li>{self.prose()}</ol>"
            case "quote":
                return f"<blockquote>{self.block()}</blockquote>"
            case kind:
                return f"<p>{self.prose() if kind == 'prose' else self.words(150)}</p>"


@pytest.mark.parametrize("seed", range(40))
def test_passages_lose_nothing_and_keep_the_structure(seed):
    invented = Invented(seed)
    whole, size = page("".join(invented.html)), invented.chance.choice([30, 60, 200])
    overlap = invented.chance.choice([0, 0, 10])
    passages = cut(whole, size, overlap)
    found = [token for passage in passages for token in tokens(passage.text)]
    assert set(found).union(*(tokens(" ".join(passage.headings)) for passage in passages)) == set(invented.sections)
    assert overlap or len(found) == len(set(found))
    assert len({passage.id for passage in passages}) == len(passages)
    headers = {token for header, _ in invented.rows for token in tokens(" ".join(header))}
    for passage in passages:
        assert whole.text[passage.start : passage.end] == passage.text
        assert count_words(passage.text) <= size
        assert set(tokens(passage.markdown)) - headers == set(tokens(passage.text)) - headers
        assert {invented.sections[token] for token in tokens(passage.text)} <= {(passage.anchor, passage.headings)}
        assert passage.link == f"{URL}#{passage.anchor}"
        assert cut(whole, size, overlap, around=[passage.start]).count(passage) == 1
        assert "heading_open" not in [token.type for token in PARSER.parse(passage.markdown)][1:]
    fenced = [
        tokens(one.content) for passage in passages for one in PARSER.parse(passage.markdown) if one.type == "fence"
    ]
    assert [token for code in fenced for token in code] == tokens(" ".join(invented.codes))
    assert all(tokens(code) in fenced for code in invented.codes if count_words(code) <= size * 0.7)
    for header, row in invented.rows:
        [passage] = [passage for passage in passages if "| {} | {} |".format(*row) in passage.markdown]
        assert "| {} | {} |".format(*header) in passage.markdown


@pytest.mark.parametrize("seed", range(10))
def test_an_id_lasts_while_its_text_does(seed):
    invented = Invented(seed)
    before = cut(page("".join(invented.html)))
    after = cut(page(f"<p>{SENTENCE}</p>" + "".join(invented.html).replace("/x", "/moved").replace("w3x", "changed")))
    ids = {passage.text: passage.id for passage in after}
    assert all(ids[passage.text] == passage.id for passage in before if "w3x" not in passage.text)
    assert not {passage.id for passage in before if "w3x" in passage.text} & set(ids.values())


@pytest.mark.parametrize("seed", range(20))
def test_a_place_in_the_text_has_the_section_of_its_passage(seed):
    words = Invented(seed)
    # Real words differ in their letters, and not only in their digits.
    whole = page(re.sub(r"w(\d+)x", lambda word: word[1].translate(LETTERS), "".join(words.html)))
    for passage in cut(whole):
        for word in list(re.finditer("[g-p]+", passage.text))[::7]:
            section = section_at(whole, passage.start + word.start())
            assert (section.anchor, section.headings) == (passage.anchor, passage.headings)


def test_a_code_block_of_just_the_size_stays_whole_and_its_heading_stays_in_the_path():
    code = "\n".join(["a = b + c"] * 6)
    [passage] = cut(page(f"<h2>Sums</h2><pre>{code}</pre>"), 30)
    assert (passage.headings, passage.markdown) == (("Sums",), f"```\n{code}\n```")


@pytest.mark.parametrize(
    "text", [SENTENCE * 90, "cell " * 900, "鳥類学" * 600, "鳥は飛ぶ。" * 300, "นกกีวีบินไม่ได้" * 300, "QUJD" * 5000]
)
@pytest.mark.parametrize("make", [plain, lambda text: page(f"<p>{text}</p>")])
def test_a_long_paragraph_is_cut_to_size_in_any_script(text, make):
    passages = cut(make(text), 100)
    assert "".join(passage.text for passage in passages).replace(" ", "") == text.replace(" ", "")
    assert all(count_words(passage.text) <= 100 and 60 < len(passage.text) < 4000 for passage in passages)
    assert all(passage.markdown == passage.text and passage.text[0] not in "ี่้ิ" for passage in passages)
    assert text[-1] != "。" or all(passage.text.endswith("。") for passage in passages)
    assert len({passage.id for passage in passages}) == len(passages)


def test_passages_end_with_paragraphs_and_overlap_by_sentences():
    text = "\n\n".join(" ".join(f"Sentence {n} of paragraph {p} has eight words." for n in range(5)) for p in range(4))
    assert [passage.text.count("\n\n") for passage in cut(plain(text))] == [1, 1]
    assert cut(plain(text), 200, 20)[1].text.startswith("Sentence 3 of paragraph 1")
    assert cut(plain(text), 200, 3)[1].text.startswith("has eight words.\n\nSentence 0 of paragraph 2")


def test_a_sentence_belongs_to_the_page_on_which_it_starts():
    builder = TextBuilder()
    builder.anchor("page=1")
    builder.heading("Eggs")
    builder.anchor("page=2", "One is laid. It is ")
    builder.paragraph("One is laid. It is very large. The male sits on it.")
    builder.heading("Chicks")
    builder.paragraph("They feed themselves.")
    assert [(one.page, one.link, one.headings, one.text) for one in cut(document(builder.reading("pdf")))] == [
        (1, f"{URL}#page=1", ("Eggs",), "Eggs\nOne is laid. It is very large."),
        (2, f"{URL}#page=2", ("Eggs",), "The male sits on it."),
        (2, f"{URL}#page=2", ("Chicks",), "Chicks\nThey feed themselves."),
    ]


def test_terms_have_their_own_links_and_notes_go_with_their_passage():
    first, second, third = cut(
        page(
            f'<h1 id="a b">Birds</h1><p>{SENTENCE * 3}<sup><a href="#n1">1</a></sup></p>'
            '<dl><dt id="lay">lay()<dt id="put">put()<dd>Lays an egg.</dl><h2>No <i>anchor</i></h2><p>Text.</p>'
            '<h2>Notes</h2><ol class="references"><li id="n1">A field guide.</ol>'
        )
    )
    assert (first.link, second.link, third.link) == (f"{URL}#a%20b", f"{URL}#lay", f"{URL}#a%20b")
    assert first.markdown.endswith("[^1]: A field guide.")
    assert (second.text, third.headings) == ("lay()\nput()\nLays an egg.", ("Birds", "No anchor"))


def test_a_passage_has_the_notes_that_its_notes_cite_and_no_others():
    notes = '<li id="n1">See there.<sup><a href="#n2">2</a></sup><li id="n2">A field guide.<li id="n3">An atlas.'
    text = f'<p>{SENTENCE * 5}<sup><a href="#n1">1</a></sup></p>'
    one, *_ = cut(page(f'{text}<h2>Notes</h2><ol class="references">{notes}</ol>'))
    assert one.markdown.endswith("[^1]: See there.[^2]\n\n[^2]: A field guide.")


def test_plain_text_stays_text_in_the_markdown():
    assert cut(plain("# no <b>heading</b>"))[0].markdown == r"\# no \<b>heading\</b>"
    assert cut(plain('{"a": 1}', "json"))[0].markdown == '```\n{"a": 1}\n```'
    assert cut(plain(" \n")) == []


@pytest.mark.parametrize(("size", "overlap"), [(5, 0), (100, 51), (100, -1)])
def test_a_size_that_cannot_work_is_refused(size, overlap):
    with pytest.raises(UsageError, match="in words"):
        cut(plain(SENTENCE), size, overlap)
