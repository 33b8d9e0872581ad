"""Finds where a page's prose begins, and what it says that its subject is.

Captions, fact boxes, notices and tables of contents often stand before the prose.
"""

import re
from itertools import islice

_CHARACTERS, _LINE_CHARACTERS, _OPENING_CHARACTERS = 6000, 1200, 600
_CANDIDATES = 3
_SENTENCE_END = re.compile(r"[.!?。！？।][\"'”’»)]*$")
_BRACKETS = re.compile(r" ?[(（\[][^()（）\[\]]*[)）\]]")
_WORD = re.compile(r"[^\W\d_]{3,}")
# "is a", "were" and so on, in English, German, Dutch, French, Spanish, Portuguese, Italian, Swedish and Russian
_COPULA = re.compile(
    r" (?:(?:is|was|ist|war|est|était|es|fue|era|é|foi|è|è stat[oa]|är|var) "
    r"(?:one of |an?|the|eine?|der|die|das|een|de|het|une?|l[ae]|una|el|uma?|il|en|ett) ?(?<= )"
    r"|(?:are|were|sind|waren|zijn|sont|son|são|sono|—) )"
    r"(?:(?:an? |any )?(?:type|kind|form|group|genus|species|member|family) of )?"
)
_AFTER_HEAD = re.compile(
    r" (?:of|in|that|which|who|whose|by|from|for|with|on|at|to|as|used|located|known|found|written|directed|born"
    r"|von|aus|im|mit|des|der|van|de|du|qui|que|en|di|che|в|из) |[;:.]"
)
_HEAD_WORDS = 10
_SENTENCE_START = re.compile(r"(?<=[\w)][.!?]) (?=[A-Z])")
_PRONOUN = re.compile(r"(?:It|They|These)\b")
_ARTICLE = re.compile(r"^(?:[Tt]he|An?) ")
# In "a member of the cormorant family of seabirds", each noun is a class of the subject.
_CLASS_OF = re.compile(r"\b(?:type|kind|group|genus|species|member|family|order|one|most \w+|\w{3,}est)s? of (?:the )?")
_COMPARISON = re.compile(r"\b(?:not|no|never|than|like|unlike|excluding|except|but|if|when|among|about|into)\b.*")
# A "bird-like" or "bird-eating" animal is no bird.
_COMPOUND = re.compile(r"\w+-(?:\w+(?:ing|ed)|like|free)\b")


def opening(title: str, text: str) -> str:
    """The first prose of `text`, without what stands in brackets. A text with no prose gives its start."""
    lines = (_BRACKETS.sub("", line[:_LINE_CHARACTERS]) for line in filter(_is_prose, text[:_CHARACTERS].split("\n")))
    if not (prose := list(islice(lines, _CANDIDATES))):
        return text.removeprefix(title)[:_OPENING_CHARACTERS].strip()
    # A page begins by naming its subject, which the notices before that do not.
    first = next((n for n, line in enumerate(prose) if _names(title, line[:100])), 0)
    found = " ".join(prose[first:])
    while len(found) < _OPENING_CHARACTERS and (line := next(lines, None)) is not None:
        found += f" {line}"
    return found[:_OPENING_CHARACTERS]


def genus(title: str, prose: str) -> str:
    """The "small wading bird" of "The dunlin is a small wading bird of the north". Empty if `prose` defines nothing."""
    copula = _COPULA.search(prose, 0, 200)
    if not copula or not _names(title, prose[: copula.start()]):
        return ""
    return " ".join(_AFTER_HEAD.split(prose[copula.end() :], maxsplit=1)[0].split()[:_HEAD_WORDS])


def hypernyms(title: str, prose: str) -> str:
    """All that `prose` says its subject is, in its definition and in later sentences: "It is a noble gas"."""
    prose = _COMPOUND.sub("", prose)
    heads, is_about_subject = [genus(title, prose)], False
    for sentence in _SENTENCE_START.split(prose):
        copula = _COPULA.search(sentence, 0, 80)
        if apposition := _apposition(title, sentence):
            heads.append(_head(apposition))
        is_about_subject = (
            bool(apposition) or _opens_with(title, sentence) or (is_about_subject and bool(_PRONOUN.match(sentence)))
        )
        if copula and is_about_subject and _is_subject(title, sentence[: copula.start()]):
            heads.append(_head(sentence[copula.end() :]))
    return " ".join(dict.fromkeys(heads))


def _apposition(title: str, sentence: str) -> str:
    """What stands beside the subject in "The gorilla, the largest of the apes, is…" or "A rare metal, tin is…"."""
    parts = sentence.split(", ")
    if len(parts) > 2 and _is_subject(title, parts[0]) and parts[1].startswith(("a ", "an ", "the ", "one of ")):
        return parts[1]
    before = (", ".join(parts[:n]) for n in range(1, len(parts)) if _opens_with(title, parts[n]))
    return next(before, "") if sentence.startswith(("A ", "An ")) and not _opens_with(title, sentence) else ""


def _head(phrase: str) -> str:
    head = _AFTER_HEAD.split(_CLASS_OF.sub("", phrase), maxsplit=1)[0]
    return " ".join(_COMPARISON.sub("", head).split()[:_HEAD_WORDS])


def _opens_with(title: str, text: str) -> bool:
    return _names(title, " ".join(_ARTICLE.sub("", text).split()[:1]))


def _is_subject(title: str, phrase: str) -> bool:
    """Whether `phrase` is a pronoun or the subject's name, and nothing more, as "the capital of Chad" is."""
    return bool(_PRONOUN.fullmatch(phrase)) or all(_names(title, word) for word in _ARTICLE.sub("", phrase).split())


def _names(title: str, text: str) -> bool:
    return any(word[:5] in text.lower() for word in _WORD.findall(title.lower()))


def _is_prose(line: str) -> bool:
    if len(line) < 40 or not (len(line) > _LINE_CHARACTERS or _SENTENCE_END.search(line[-8:])):
        return False
    # A caption is often given twice: for those who cannot see the picture, and below it.
    if line[-30:] in line[:-30]:
        return False
    words = line[:400].split()
    return sum(word[0].isalpha() and not word[0].isupper() for word in words) >= 0.4 * len(words)
