"""Looks at the stored pages again, from the archive, after the topic or the model has changed."""

import json
from contextlib import aclosing

import numpy as np

from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.features.page import PageFeatures
from truffler.frontier.seen_urls import SeenUrls
from truffler.ingest.parse import PageParser
from truffler.steering.journal import pack, unpack
from truffler.store.store import Store
from truffler.types.errors import DamageError, TrufflerError
from truffler.types.progress import Progress
from truffler.types.reading import Link, Reading
from truffler.workers.event_loop import in_batches
from truffler.workers.pool import WorkerPool

_WAITING = """
    select position, links, (select id from documents d where d.address = j.address and kind = 'page')
    from journal j where sight is null and kind in ('page', 'links')
"""


def needs_rescore(store: Store) -> bool:
    return store.database.value(_WAITING) is not None


async def rescore(
    store: Store, parser: PageParser, extractor: FeatureExtractor, pool: WorkerPool, progress: Progress
) -> None:
    database = store.database
    waiting = database.execute(_WAITING).fetchall()
    if not waiting:
        return
    keys = SeenUrls.of(database)

    async def look(position: int, packed: bytes, document: int | None) -> tuple[str, bytes, bytes, int]:
        if document is not None:
            try:
                link_keys, sight = await pool.run(parser.reexamine, store.archive.record(document))
            except DamageError:
                raise
            except TrufflerError:
                pass
            else:
                ids = keys.find(link_keys)
                followed = np.flatnonzero(np.isin(ids, unpack(packed)))
                # Links that were entered without their site's session id have other keys than the page gives.
                if 2 * len(followed) >= len(unpack(packed)):
                    return (
                        "page",
                        PageFeatures.from_bytes(sight).only(followed).to_bytes(),
                        pack(ids[followed]),
                        position,
                    )
        # There is no original behind these links, so their anchors and addresses are all there is.
        rows = database.execute(
            "select url, anchor from json_each(?) j join addresses a on a.id = j.value order by j.key",
            json.dumps(unpack(packed).tolist()),
        )
        links = [Link(*row) for row in rows]
        if document is None:
            return "links", extractor.glance(links).to_bytes(), packed, position
        page = store.documents.get(document)
        reading = Reading(page.type, page.title, page.description, page.text, links=links, language=page.language)
        return "page", await pool.run(parser.look, page.url, reading), packed, position

    done = 0
    async with aclosing(in_batches((look(*row) for row in waiting), ahead=8 * pool.size)) as batches:
        async for batch in batches:
            with database.transaction():
                update = "update journal set kind = ?, sight = ?, links = ? where position = ?"
                database.connection.executemany(update, batch)
            done += len(batch)
            progress("Judging again", done, len(waiting))
