"""Guesses an English word's part of speech from its spelling, with short lists for the common exceptions.

Any word that is not listed and has no telling ending is a noun, which is what most rare words are.
"""

from functools import lru_cache

from truffler.language.stopwords import stop_words

# Kinds of word, one letter each, so that a sentence becomes a string in which patterns find phrases.
NOUN, PLURAL, ADJECTIVE, PARTICIPLE, GERUND = "n", "s", "a", "e", "g"
NOUN_OR_VERB, PLURAL_OR_VERB, VERBAL_GERUND = "m", "z", "h"
VERB, ADVERB, MANNER, VAGUE_ADJECTIVE, LINKING_PARTICIPLE = "v", "r", "l", "q", "k"
DETERMINER, PREPOSITION, TO, SUBJECT, RELATIVE, AUXILIARY, AND, OTHER, NUMBER = (
    "D",
    "P",
    "T",
    "S",
    "R",
    "B",
    "C",
    "X",
    "9",
)


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


_CLOSED = {
    DETERMINER: "a an the its their his her our my your this these those each every any some no another such",
    PREPOSITION: "of in on for with by from at into between through under over about as via without within against "
    "among across during towards toward",
    TO: "to",
    SUBJECT: "i we you he she it they who can cannot could may might must shall should will would do does did "
    "don't doesn't didn't won't can't",
    RELATIVE: "which that",
    AUXILIARY: "is are was were be been being am has have had having",
    AND: "and or",
    ADVERB: "also not then often still now only just never always further thus therefore however even already well "
    "ahead near according very ago away back later instead soon sometimes today please yes",
    NUMBER: "one two three four five six seven eight nine ten twelve twenty hundred thousand million billion",
    LINKING_PARTICIPLE: "based oriented driven aided assisted controlled",
    VAGUE_ADJECTIVE: "new novel various different certain particular specific important main major good better best "
    "great greater bad worse nice possible available recent current previous existing proposed given so-called "
    "similar useful appropriate suitable necessary significant typical usual numerous first second third last next "
    "whole entire overall additional corresponding resulting following underlying well-known able due like unlike "
    "despite less least little easy difficult excellent interesting likely relevant respective actual desired "
    "sufficient considerable substantial famous popular worth "
    "comprehensive detailed impressive powerful satisfactory original conventional traditional bigger biggest simplest "
    "faster fastest largest smallest highest lowest larger smaller huge vast perfect amazing awesome wonderful worst "
    "successful promising attractive crucial essential reasonable obvious valid capable widespread extensive "
    "sophisticated innovative latest earlier former latter present presented developed obtained called considered",
    PARTICIPLE: "known shown taken made built found held kept led written drawn chosen born grown thought brought "
    "sold sent paid done seen begun broken hidden frozen spoken understood lost",
    VERB: "became began came gave got went gone grew knew said saw took told wrote bought felt met ran",
}
VAGUE_ADJECTIVES = _CLOSED[VAGUE_ADJECTIVE]
_KIND_OF_CLOSED = {word: kind for kind, words in _CLOSED.items() for word in words.split()}

_VERBS = _listed("""
accept accomplish achieve acquire adapt add adjust adopt affect agree allow alter analyse analyze appear apply argue
arise arrive ask assess assign assist assume attain attract avoid become begin behave believe belong bring buy
calculate carry choose combine come compare compose comprise compute conclude confirm connect consider consist
constitute construct contain continue contribute convert correspond create decide define deliver demonstrate denote
depend derive describe detect determine develop devise die differ discover discuss distinguish eat eliminate emerge
employ enable encourage enhance enjoy ensure enter establish evaluate evolve examine exceed execute exhibit exist
expand expect explain exploit explore express extend facilitate fail find follow formulate generate get give go grow
happen hear identify illustrate implement imply impose improve include incorporate indicate inform integrate interact
interpret introduce investigate involve keep know learn leave let lie live locate lose maintain make manage meet
obtain observe occur operate outperform overcome perform possess predict prefer prepare preserve prevent proceed
produce promote propose protect prove provide publish put raise read receive recommend reduce refer reflect relate
rely remain remove replace represent require resolve respond retain retrieve reveal say see seek seem select sell send
serve simulate solve speak spend succeed suffer suggest take teach tell tend think treat try undergo understand vary
want write
""")
_NOUNS_OR_VERBS = _listed("""
access account act address aim answer attempt benefit break build call capture cause change check claim compress
concern conduct control cost count cover cut deal decrease design display draw drive end estimate experience extract
face fall feature feel fit fly focus form gain guarantee handle help highlight hold increase influence lack lead limit
link list look love match mean measure model monitor move need note offer open outline pass pay permit place plan play
point present process produce range reach record release report result return review rise run save search set share
show sound stand start state stay stop store study supply support test track transform turn use view work yield
""")
_NOUNS_IN_LY = _listed("family assembly supply anomaly monopoly reply italy july sicily jelly belly lily rally ally")
_NOUNS_LIKE_ADJECTIVES = _listed("""
animal signal metal material capital interval journal terminal manual portal crystal mineral mammal festival hospital
chemical potential trial proposal retrieval removal approval arrival survival renewal canal coral cathedral tutorial
integral polynomial individual logic music traffic topic arithmetic republic fabric clinic metric heuristic plastic
ceramic characteristic statistic variable table cable bible vegetable drive archive objective derivative alternative
initiative executive representative perspective incentive primitive directive detective locomotive olive handful
""")
_NOUNS_LIKE_VERBS = _listed("""
speed seed feed breed weed creed reed thing king ring spring string wing ceiling morning evening building learning
computing engineering programming processing teaching writing reading meeting
""")
_ADJECTIVES = _listed("""
large larger largest small smaller smallest high higher highest low lower long longer short big old young early late
full simple complex common modern ancient fast faster slow strong weak hard wide free true false multiple single
linear nonlinear efficient accurate robust stable independent dependent equivalent consistent present clear unique
fuzzy
""")

# Nouns that fit any subject, and so say nothing of this one.
VAGUE_NOUNS = _listed("""
ability addition advantage amount approach area article aspect author basis case chapter class concept condition
context day detail difference effect end example fact factor figure form idea instance introduction issue kind level
lot manner mean month name need number order page paper part people place point problem purpose question range reason
reference respect result role section series set situation sort study subject term thing time type use value variety
view way week work year
""")


@lru_cache(maxsize=50_000)
def kind_of(word: str) -> str:
    """The kind of a word as it is written, without regard to its sentence."""
    lower = word.lower().replace("’", "'")
    if not any(map(str.isalpha, word)):
        return NUMBER if word[0].isdigit() else OTHER
    if word.isupper() and 1 < len(word) < 6 and lower not in ("the", "and", "of", "for", "in", "to", "not", "is"):
        return NOUN
    if lower in _KIND_OF_CLOSED:
        return _KIND_OF_CLOSED[lower]
    if lower.partition("'")[0] in stop_words("en") or len(word) > 40:
        return OTHER
    if "-" in lower:
        return _kind_of_compound(lower.rpartition("-")[2])
    return _kind_by_list(lower) or _kind_by_ending(lower)


def _kind_of_compound(last: str) -> str:
    kind = _kind_by_ending(last)
    return ADJECTIVE if kind in (PARTICIPLE, MANNER) or last in ("driven", "like", "free") else kind.replace("g", "n")


def _kind_by_list(word: str) -> str:
    if word in _NOUNS_LIKE_ADJECTIVES or word in _NOUNS_IN_LY or word in _NOUNS_LIKE_VERBS:
        return NOUN
    if word in _NOUNS_OR_VERBS:
        return NOUN_OR_VERB
    if word in _ADJECTIVES:
        return ADJECTIVE
    bases = {word, word.removesuffix("s"), word.removesuffix("es"), word.replace("ies", "y")}
    if bases & _VERBS:
        return VERB
    if bases & _NOUNS_OR_VERBS:
        return PLURAL_OR_VERB
    if word.endswith("ing"):
        bases = {word[:-3], word[:-3] + "e", word[:-4]}
        return VERBAL_GERUND if bases & _VERBS or "use" in bases else ""
    return ""


def _kind_by_ending(word: str) -> str:
    if len(word) > 4:
        for kind, endings in _ENDINGS:
            if word.endswith(endings):
                return kind
    if word == "used":
        return PARTICIPLE
    return PLURAL if word.endswith("s") and not word.endswith(("ss", "us", "is", "ics", "'s", "series")) else NOUN


_ENDINGS = (
    (NOUN, ("fly", "prize", "maize", "-size")),
    (MANNER, ("ly",)),
    (PARTICIPLE, ("ed",)),
    (GERUND, ("ing",)),
    (VERB, ("ize", "izes", "ify", "ifies")),
    (ADJECTIVE, ("al", "ic", "ive", "ous", "able", "ible", "ful", "less", "ular")),
)
