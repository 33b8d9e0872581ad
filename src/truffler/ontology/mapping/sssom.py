"""Writes correspondences in the Simple Standard for Sharing Ontological Mappings, as TSV with its metadata on top."""

import csv
import io
import re
import uuid
from collections.abc import Sequence

import yaml

from truffler.ontology.mapping import matching
from truffler.types.concept import Correspondence

_COLUMNS = "subject_id subject_label predicate_id object_id object_label mapping_justification confidence comment"
_JUSTIFICATIONS = {
    matching.STATED: "UnspecifiedMatching",
    matching.SAME_NAME: "LexicalMatching",
    matching.LONGER_NAME: "LexicalMatching",
    matching.SIMILAR: "CompositeMatching",
    matching.THROUGH_PARENT: "MappingChaining",
}
# In SKOS, "A broadMatch B" says that B is the broader.
_PREDICATES = {"=": "skos:exactMatch", "<": "skos:broadMatch", ">": "skos:narrowMatch"}
_NAMESPACE = re.compile(r"http://purl\.obolibrary\.org/obo/[A-Za-z]+_|.*[#/:](?=.)|.")


def to_sssom(correspondences: Sequence[Correspondence]) -> str:
    prefixes = {"http://www.w3.org/2004/02/skos/core#": "skos", "https://w3id.org/semapv/vocab/": "semapv"}
    table = io.StringIO()
    writer = csv.writer(table, delimiter="\t", lineterminator="\n")
    writer.writerow(_COLUMNS.split())
    for found in correspondences:
        writer.writerow(
            (
                *(_curie(found.source, prefixes), _inert(found.source_label), _PREDICATES[found.relation]),
                *(_curie(found.target, prefixes), _inert(found.target_label)),
                *(f"semapv:{_JUSTIFICATIONS[found.reason]}", found.confidence, found.reason),
            )
        )
    metadata = {
        "curie_map": {prefix: namespace for namespace, prefix in prefixes.items()},
        "mapping_set_id": f"https://w3id.org/sssom/mappings/{uuid.uuid5(uuid.NAMESPACE_URL, table.getvalue())}",
        "license": "https://w3id.org/sssom/license/unspecified",
        "mapping_tool": "truffler",
    }
    return "".join(f"#{line}\n" for line in yaml.safe_dump(metadata).splitlines()) + table.getvalue()


def _curie(iri: str, prefixes: dict[str, str]) -> str:
    namespace = "".join(_NAMESPACE.findall(iri)[:1])
    if namespace.startswith("urn:truffler:concept:"):
        namespace = "urn:truffler:concept:"
    if namespace not in prefixes:
        name = ["ns", *re.findall("[A-Za-z][A-Za-z0-9]*", re.sub(r"\.\w+#$", "", namespace))][-1]
        prefixes[namespace] = f"{name}{len(prefixes)}" if name in prefixes.values() else name
    return f"{prefixes[namespace]}:{iri[len(namespace) :]}"


def _inert(label: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{label}" if label.startswith(("=", "+", "-", "@")) else label
