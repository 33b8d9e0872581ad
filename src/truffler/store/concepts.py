"""The tables `concepts` and `concept_ancestors`: a collection's ontology."""

import json
from dataclasses import fields
from typing import Any

from xxhash import xxh3_64_hexdigest

from truffler.store import organised
from truffler.store.database import Database
from truffler.store.documents import Documents
from truffler.types.concept import Concept, Ontology, Property, Wording


class ConceptTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def version(self) -> str | None:
        """A digest of the ontology, which changes whenever it does. None while there is none."""
        return self._database.settings.ontology_version

    def load(self) -> Ontology | None:
        rows = self._database.execute("select * from concepts order by position").fetchall()
        if not rows:
            return None
        return Ontology(
            (Concept(**_fields(row["fields"])) for row in rows if not row["is_property"]),
            (Property(**_fields(row["fields"])) for row in rows if row["is_property"]),
            self._database.settings.ontology_name,
        )

    def save(self, ontology: Ontology | None) -> None:
        """Replaces the ontology, or removes it. Documents lose the concepts that are no longer in it."""
        parts: list[Concept | Property] = [*ontology, *ontology.properties] if ontology else []
        rows = [(part.iri, isinstance(part, Property), _json(part)) for part in parts]
        version = xxh3_64_hexdigest("".join(row[2] for row in rows).encode()) if rows else None
        database = self._database
        with database.transaction():
            database.settings.ontology_name = ontology.name if ontology else ""
            if version == self.version:
                return
            Documents(database).note_new_ontology(
                [iri for iri in database.column("select iri from concepts") if iri not in (ontology or ())]
            )
            # Documents wait to be classified again, even if the same ontology comes back meanwhile.
            organised.forget(database, "classify")
            database.execute("delete from concepts")
            database.execute("delete from concept_ancestors")
            database.connection.executemany("insert into concepts (iri, is_property, fields) values (?, ?, ?)", rows)
            if ontology:
                pairs = ((c.iri, above) for c in ontology for above in (c.iri, *ontology.ancestors(c.iri)))
                database.connection.executemany(
                    "insert into concept_ancestors values (?, ?, ?)",
                    ((iri, above, ontology[above].label) for iri, above in pairs),
                )
            database.settings.ontology_version = version

    def counts(self) -> dict[str, int]:
        """The kept documents under each concept that has any, those under narrower concepts included."""
        query = """
            select ancestor, count(distinct document) from assignments
            join concept_ancestors using (concept) join documents on id = document
            where kept and gone_at is null group by ancestor
        """
        return dict(map(tuple, self._database.execute(query)))


def _json(part: Concept | Property) -> str:
    return json.dumps({field.name: value for field in fields(part) if (value := getattr(part, field.name))})


def _fields(stored: str) -> dict[str, Any]:
    return {
        name: value if isinstance(value, str) else tuple(Wording(*v) if isinstance(v, list) else v for v in value)
        for name, value in json.loads(stored).items()
    }
