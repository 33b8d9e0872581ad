"""What a parsed query asks of this collection: which documents qualify, and which terms rank them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property

from pyroaring import BitMap
from tantivy import Query

from truffler.language.words import HIRAGANA, stems, stop_words, words
from truffler.search import accents, filters, text_index
from truffler.search.analysis import short_names, symbols
from truffler.search.index_reader import IndexView
from truffler.search.syntax import And, Filter, Group, Node, Not, Or, Phrase, Word, leaves
from truffler.search.text_index import Forms, Ids

_DEPTH = 300
_MOST_EXPANSIONS = 200
_MOST_SPELLINGS = 30
_WILDCARD = re.compile(r"\w\w\*$")
_PARTICLE = re.compile(f"[{HIRAGANA}]+")


def _prefix(leaf: Word | Phrase) -> str:
    """What stands before a wildcard, or "" if there is none."""
    return "".join(words(leaf.text)[-1:]) if isinstance(leaf, Word) and _WILDCARD.search(leaf.text) else ""


class ResolvedQuery:
    """A parsed query, resolved against one view of the index.

    Its filters stand apart in `filtered`. They take no part in ranking, so that they can only remove hits.
    """

    def __init__(self, view: IndexView, tree: Group) -> None:
        self._view = view
        self._spellings: dict[str, list[str]] = {}
        parts, narrowing = self._split(tree.parts)
        self.filtered = self._all_of(narrowing)
        """The documents that pass its filters."""
        wanted = [leaf for part in parts for leaf in self._wanted(part)]
        bare = [part for part in parts if isinstance(part, Word)]
        self.text = " ".join(leaf.text for leaf in wanted)
        """Its words, without operators, filters and what it excludes."""
        self.phrases = [words(leaf.text) for leaf in wanted if isinstance(leaf, Phrase)]
        self.words = self._search_words(wanted)
        self.is_loose = len(bare) == len(wanted) > 0 and not any(_WILDCARD.search(word.text) for word in bare)
        """It asks for no word in particular, so a document may match by its meaning."""
        self.allowed = self._all_of([part for part in parts if not isinstance(part, Word)])
        """The documents that its phrases and operators allow."""
        self._word_matches = self._start_matching(bare) if bare else None

    @cached_property
    def matches(self) -> BitMap:
        return self._word_matches.result() & self.allowed if self._word_matches else BitMap(self.allowed)

    @cached_property
    def forms(self) -> dict[str, Forms]:
        return {word: self._forms(word) for word in self.words}

    def spellings(self, word: str) -> list[str]:
        """`word`, and the forms of it that the collection has with other accents or with none."""
        if word not in self._spellings:
            text, plain = self._view.text, accents.folded(word)
            keys = {plain, *(accents.folded(stems([word], code)[0]) for code in self._view.snapshot.languages)}
            found = [other for key in sorted(keys) for other in text.accented(key + accents.SEPARATOR, _MOST_SPELLINGS)]
            found += [plain] if plain != word and text.doc_freq("words", plain) else []
            self._spellings[word] = [word, *dict.fromkeys(other for other in found if accents.differ(word, other))]
        return self._spellings[word]

    def spelled_as_typed(self, word: str) -> BitMap:
        """The documents that have a form of `word` with the accents that were typed."""
        typed, *others = (text_index.term("words", spelling) for spelling in self.spellings(word))
        inflected = self._view.matches(text_index.any_of(text_index.stemmed("terms", self._stems(word))))
        return self._view.matches(typed) | (inflected - self._view.matches(text_index.any_of(others)))

    @cached_property
    def scorer(self) -> Query:
        """Scores passages by BM25."""
        return text_index.any_of(query for word in self.words for query in self._queries("passage", word))

    @cached_property
    def best(self) -> dict[int, text_index.PassageMatch]:
        """The best passage of each of the best matches by BM25, best first."""
        return self._best(self.scorer, _DEPTH)

    def complete(self, wanted: int) -> dict[int, text_index.PassageMatch]:
        """The best passages that hold every word, if there are several words."""
        return self._best(self.all_words, wanted) if len(self.forms) > 1 else {}

    @cached_property
    def all_words(self) -> Query:
        """Scores the passages that hold every word."""
        return text_index.all_of(text_index.any_of(self._queries("passage", word)) for word in self.forms)

    def _best(self, query: Query, wanted: int) -> dict[int, text_index.PassageMatch]:
        narrow = len(self.allowed) < len(self._view.everything)
        # A passage with one of a loose query's words is in a match, so there is no need to wait for the matches.
        among = self.allowed if self.is_loose else self.matches
        return self._view.text.best(query, among, wanted, narrow=narrow) if among else {}

    def _split(self, nodes: Iterable[Node]) -> tuple[list[Node], list[Node]]:
        """The parts that hold words, and those that are only filters. `kiwi AND type:pdf` gives one of each."""
        worded: list[Node] = []
        narrowing: list[Node] = []
        for node in map(self._resolved, nodes):
            only_filters = all(isinstance(self._resolved(leaf), Filter) for leaf in leaves(node))
            if only_filters and not any(self._wanted(node)):
                narrowing.append(node)
            elif isinstance(node, And):
                inner, lifted = self._split(node.parts)
                worded.append(And(tuple(inner)))
                narrowing += lifted
            else:
                worded.append(node)
        return worded, narrowing

    def _resolved(self, node: Node) -> Node:
        if isinstance(node, Filter) and not filters.is_filter(self._view, node):
            return Word(f"{node.name}:{node.value}")
        return node

    def _wanted(self, node: Node) -> Iterator[Word | Phrase]:
        match self._resolved(node):
            case Word() | Phrase() as leaf:
                yield leaf
            case Filter(_, value) as filter if filters.is_title(filter) and words(value):
                yield Phrase(value)
            case And(parts) | Or(parts) | Group(parts):
                for part in parts:
                    yield from self._wanted(part)

    def _select(self, node: Node) -> Ids:
        view = self._view
        match self._resolved(node):
            case Word(typed) as word if len(words(typed)) == 1:
                return self._with_any_word([word])
            case Word(typed) | Phrase(typed):
                return self._with_phrase("words", typed)
            case Filter(_, value) as filter if filters.is_title(filter):
                return self._with_phrase("title", value) | (filters.select(view, filter) & view.everything)
            case Filter() as filter:
                return filters.select(view, filter) & view.everything
            case Not(part):
                return view.everything - self._select(part)
            case And(parts):
                return self._all_of(list(parts))
            case Or(parts):
                return BitMap.union(BitMap(), *map(self._select, parts))
            case Group(parts):
                inner = ResolvedQuery(view, Group(parts))
                return inner.matches & inner.filtered
        raise AssertionError(node)

    def _all_of(self, parts: list[Node]) -> BitMap:
        return BitMap.intersection(BitMap(self._view.everything), *map(self._select, parts))

    def _with_phrase(self, field: str, typed: str) -> BitMap:
        tokens = words(typed)
        if field == "words" and (not tokens or (len(tokens) == len(tokens[0]) == 1 and not tokens[0].isascii())):
            return self._with_any_word([Word(typed)])
        places = [[one for one in self.spellings(token) if accents.is_respelling(token, one)] for token in tokens]
        return self._view.matches(text_index.phrase(field, places)) if tokens else BitMap()

    def _start_matching(self, bare: list[Word]) -> Future[BitMap]:
        """With common words this is the slowest step of a search, so it runs beside the first steps of ranking."""
        beside = ThreadPoolExecutor(1)
        word_matches = beside.submit(self._view.matches, self._any_word(bare))
        beside.shutdown(wait=False)
        return word_matches

    def _with_any_word(self, bare: list[Word]) -> BitMap:
        return self._view.matches(self._any_word(bare))

    def _any_word(self, bare: list[Word]) -> Query:
        queries = [query for word in self._search_words(bare) for query in self._queries("terms", word)]
        # Only the commonest expansions rank, but all of them match.
        return text_index.any_of([*queries, *(text_index.prefix(start) for leaf in bare if (start := _prefix(leaf)))])

    def _search_words(self, leaves: Sequence[Word | Phrase]) -> list[str]:
        typed = " ".join(leaf.text for leaf in leaves)
        # In a query that is all in capitals, they mark no name.
        names = [] if typed.isupper() and " " in typed else short_names(typed)
        return self._content_words([word for leaf in leaves for word in self._spelled(leaf)]) + names

    def _spelled(self, leaf: Word | Phrase) -> list[str]:
        tokens, text = words(leaf.text) or symbols(leaf.text), self._view.text
        if start := _prefix(leaf):
            plain = [word for word, _ in text.starting_with(start, _MOST_EXPANSIONS)]
            tokens[-1:] = dict.fromkeys(plain + text.accented(start, _MOST_EXPANSIONS))
        return tokens

    def _content_words(self, tokens: list[str]) -> list[str]:
        """`tokens` without the function words, unless there are no others."""
        stop = max(map(stop_words, self._view.snapshot.languages), key=lambda stop: sum(t in stop for t in tokens))
        return [token for token in tokens if token not in stop and not _PARTICLE.fullmatch(token)] or tokens

    def _queries(self, field: str, word: str) -> list[Query]:
        forms = self._forms(word)
        unstemmed = [spelling for spelling in self.spellings(word) if self._has_no_term(spelling)]
        return text_index.stemmed(field, forms) + [text_index.term("words", spelling) for spelling in unstemmed]

    def _has_no_term(self, word: str) -> bool:
        """A stop word of a lesser language counts only if accented: German "die" is a word in English too."""
        languages = self._view.snapshot.languages
        return any(word in stop_words(language) for language in (languages[:1] if word.isascii() else languages))

    def _forms(self, word: str) -> Forms:
        """The stems of all its spellings. A stop word has none."""
        if not (own := self._stems(word)):
            return own
        others = {stem: codes for other in self.spellings(word)[1:] for stem, codes in self._stems(other).items()}
        return {**own, **{stem: codes for stem, codes in others.items() if stem not in own or not codes}}

    def _stems(self, word: str) -> Forms:
        """The query's language is unknown, so a word is stemmed as in each of the collection's. A stop word has none.

        Another language's stem counts only in that language: German makes "corn" of "corner".
        """
        languages = self._view.snapshot.languages
        if word in stop_words(languages[0]):
            return {}
        forms = defaultdict(list)
        for language in languages:
            # Short names are indexed as they are written.
            forms[word if word.isupper() else stems([word], language)[0]].append(language)
        main, *others = forms
        return {main: []} | {stem: forms[stem] for stem in others if self._view.text.doc_freq("terms", stem)}
