"""Reads the OBO flat file format, versions 1.2 and 1.4."""

import re
from collections import defaultdict

from truffler.ontology.names import label_from_iri, ordered, tidy, valid_iri
from truffler.types.concept import Concept, Ontology, Wording

_STANZA = re.compile(r"(?m)^[ \t]*\[(\w+)\][ \t]*$")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(\w*)')
_BEFORE_COMMENT = re.compile(r"(?:\\.|[^\\!{]|(?<!\s)!|\{(?![\w:]+=))*")
_ESCAPE = re.compile(r"\\(.)")

Tags = dict[str, list[str]]


def read_obo(text: str) -> Ontology:
    header, *stanzas = _STANZA.split(re.sub("\r\n?", "\n", text))
    terms: dict[str, Tags] = defaultdict(lambda: defaultdict(list))
    for kind, stanza in zip(stanzas[::2], stanzas[1::2], strict=True):
        if kind.lower() == "term" and (tags := _tags(stanza))["id"]:
            # Stanzas with the same id describe one term.
            for tag, values in tags.items():
                terms[_iri(_plain(tags["id"][0]))][tag] += values
    live = (_concept(iri, tags) for iri, tags in terms.items() if "true" not in map(_plain, tags["is_obsolete"]))
    name = "".join(map(_plain, _tags(header)["ontology"][:1]))
    return Ontology(sorted(live, key=lambda concept: concept.label.casefold()), name=name)


def _tags(stanza: str) -> Tags:
    tags = defaultdict(list)
    for line in stanza.replace("\\\n", "").split("\n"):
        tag, _, value = line.partition(":")
        tags[tag.strip().lower()].append(value.strip())
    return tags


def _concept(iri: str, tags: Tags) -> Concept:
    labels = list(ordered(Wording(_plain(name)) for name in tags["name"][:1])) or [Wording(label_from_iri(iri))]
    for tag in ("synonym", "exact_synonym", "related_synonym", "narrow_synonym"):
        for found in filter(None, map(_QUOTED.match, tags[tag])):
            # A broad synonym names something larger, and would draw in documents that are not about the term.
            if found[2] != "BROAD":
                exact = found[2] == "EXACT" or tag == "exact_synonym"
                labels.append(Wording(_unescaped(found[1]), kind="alternative" if exact else "hidden"))
    definitions = [Wording(_unescaped(found[1])) for found in map(_QUOTED.match, tags["def"]) if found]
    links = [_plain(value).split() for tag in ("relationship", "intersection_of") for value in tags[tag]]
    return Concept(
        iri,
        ordered(labels),
        ordered(definitions),
        broader=(
            *(_iri(_plain(value)) for value in tags["is_a"]),
            *(_iri(link[0]) for link in links if len(link) == 1),
        ),
        related=tuple(_iri(link[1]) for link in links if len(link) > 1),
    )


def _plain(value: str) -> str:
    found = _BEFORE_COMMENT.match(value)
    return _unescaped(found[0] if found else value)


def _unescaped(value: str) -> str:
    return tidy(_ESCAPE.sub(lambda match: " " if match[1] in "nWt" else match[1], value))


def _iri(identifier: str) -> str:
    """The IRI that the same term has in the ontology's OWL form."""
    own = identifier if "://" in identifier else "http://purl.obolibrary.org/obo/" + identifier.replace(":", "_", 1)
    return valid_iri(own)
