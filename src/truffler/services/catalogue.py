"""The stage that brings the catalogue's tables up to date with the documents."""

import json
import logging
import sqlite3

from xxhash import xxh3_64_hexdigest

from truffler.store.database import AMONG
from truffler.store.store import Store
from truffler.types.errors import TrufflerError
from truffler.types.service import ServiceDescription, from_json, to_json

log = logging.getLogger(__name__)

_DESCRIBING = f"""
    select id, url, via, address, hash, checked_at from documents join bodies on document = id
    where id {AMONG} and type != 'record' and (
        (instr(metadata, '"services"') and json_type(metadata, '$.services[0].format') = 'text')
        or (via = 'address' and type in ('html', 'markdown', 'text')))
"""
_IMPORTERS = f"""
    select document from service_imports where address in
    (select identity from documents where id {AMONG} union select address from service_files where id > ?)
"""
_STATE_OF_IMPORTS = """
    select (select max(id) from service_files f where f.address = i.address),
           (select hash from documents where identity = i.address)
    from service_imports i where document = ? order by address
"""
_BATCH = 100


def catch_up(store: Store) -> None:
    """A stage. It reads the descriptions that are new or changed, and those whose imports are."""
    database = store.database
    if database.read_only or database.settings.services_position == _end(store):
        return
    with database.lock("services"):
        (position, file), end = database.settings.services_position, _end(store)
        changed, _ = store.documents.changed_since(position)
        importers = database.column(_IMPORTERS, json.dumps(changed), file)
        documents = database.execute(_DESCRIBING, json.dumps([*changed, *importers])).fetchall()
        stamps = dict(map(tuple, database.execute("select document, stamp from services")))
        stale = [row for row in documents if stamps.get(row["id"]) != _stamp(store, row)]
        for start in range(0, len(stale), _BATCH):
            _enter(store, stale[start : start + _BATCH])
        with database.transaction():
            _forget(store, changed, describing={row["id"] for row in documents})
            database.settings.services_position = end


def _end(store: Store) -> list[int]:
    return [store.documents.position(), store.database.value("select coalesce(max(id), 0) from service_files")]


def _stamp(store: Store, document: sqlite3.Row) -> str:
    """Changes with anything that its reading depends on. Adding a URL again asks for its imports again."""
    imports = [tuple(row) for row in store.database.execute(_STATE_OF_IMPORTS, document["id"])]
    asked_at = document["via"] == "address" and document["checked_at"]
    return xxh3_64_hexdigest(json.dumps([document["hash"], document["url"], asked_at, imports]).encode())


def _enter(store: Store, documents: list[sqlite3.Row]) -> None:
    from truffler.services.files import identity
    from truffler.services.profiles import gist_of, profiles_of
    from truffler.services.vectors import TextVectors

    database, texts, entries = store.database, list[str](), []
    for document in documents:
        services, imports = _resolved(store, document)
        rows = []
        for service in services:
            gist, profiles = gist_of(service), profiles_of(service)
            texts += [gist, *(text for profile in profiles for text in profile.texts)]
            summary = [service.format, service.name, service.version, service.provider, gist, profiles]
            rows.append(
                (identity(_pointer(service, document["url"])), json.dumps(summary), json.dumps(to_json(service)))
            )
        entries.append((document, rows, set(map(identity, imports))))
    TextVectors(store).keep(texts)
    with database.transaction():
        for document, rows, addresses in entries:
            id = document["id"]
            if database.value("select hash = ? from documents where id = ?", document["hash"], id):
                _drop(store, [id])
                for address in addresses:
                    database.insert("service_imports", document=id, address=address)
                # A crawl may have brought a missing file meanwhile, which the stamp must not vouch for.
                is_whole = document["address"] is None or not any('"warnings"' in shape for *_, shape in rows)
                stamp = _stamp(store, document) if is_whole else ""
                for pointer, profile, shape in rows:
                    columns = {"described_at": pointer, "profile": profile, "shape": shape}
                    database.insert("services", document=id, stamp=stamp, **columns)


def _pointer(service: ServiceDescription, own: str) -> str:
    """Where more may be said of it. A mere entry in a list gives way even to a page of prose."""
    pointer = service.described_at or ("" if service.operations else service.documentation)
    return "" if pointer == own else pointer


def _resolved(store: Store, document: sqlite3.Row) -> tuple[list[ServiceDescription], list[str]]:
    metadata = json.loads(
        store.database.value("select metadata from bodies where document = ?", document["id"]) or "{}"
    )
    services, imports = [from_json(ServiceDescription, stated) for stated in metadata.get("services", [])], list[str]()
    is_added = document["address"] is None
    points_on = is_added and any(service.described_at for service in services)
    if "service_imports" in metadata or points_on or document["via"] == "address":
        from truffler.services.resolving import ImportResolver

        try:
            services, imports = ImportResolver(store).current(document)
        except TrufflerError as error:
            log.warning("%s is listed without the files that it refers to (%s).", document["url"], error)
    warnings = list(dict.fromkeys(warning for service in services for warning in service.warnings))
    # While a crawl runs, an import may only be waiting for its turn.
    is_new = not store.database.value("select 1 from services where document = ?", document["id"])
    if warnings and (is_added or (is_new and not imports)):
        more = f", and {len(warnings) - 1} more" if len(warnings) > 1 else ""
        log.warning("%s is only partly read: %s%s.", document["url"], warnings[0], more)
    return services, imports


def _forget(store: Store, changed: list[int], describing: set[int]) -> None:
    database = store.database
    _drop(store, [id for id in changed if id not in describing])
    if database.value(f"select count(*) from documents where id {AMONG}", json.dumps(changed)) < len(changed):
        from truffler.services.files import Files

        Files(store).delete_unused()


def _drop(store: Store, documents: list[int]) -> None:
    store.database.execute(f"delete from services where document {AMONG}", json.dumps(documents))
    store.database.execute(f"delete from service_imports where document {AMONG}", json.dumps(documents))
