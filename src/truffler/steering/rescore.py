"""Computes the journal's page features again, from the archive, after the topic or the model has changed."""

import json
from contextlib import aclosing

import numpy as np

from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.features.page import PageFeatures
from truffler.frontier.seen_urls import SeenUrls
from truffler.ingest.parse import PageParser
from truffler.store.journal import Ids, Kind
from truffler.store.store import Store
from truffler.types.errors import DamageError, TrufflerError
from truffler.types.progress import Progress
from truffler.types.reading import Link, Reading
from truffler.workers.event_loop import in_batches
from truffler.workers.pool import WorkerPool


def needs_rescore(store: Store) -> bool:
    return store.journal.has_stale()


async def rescore(
    store: Store, parser: PageParser, extractor: FeatureExtractor, pool: WorkerPool, progress: Progress
) -> None:
    database = store.database
    stale = store.journal.stale()
    if not stale:
        return
    keys = SeenUrls.of(database)

    async def recompute(position: int, queued: Ids, document: int | None) -> tuple[int, bytes, Ids, Kind]:
        if document is not None:
            try:
                link_keys, features = await pool.run(parser.reexamine, store.archive.record(document))
            except DamageError:
                raise
            except TrufflerError:
                pass
            else:
                ids = keys.find(link_keys)
                followed = np.flatnonzero(np.isin(ids, queued))
                # Links that were entered without their site's session id have other keys than the page gives.
                if 2 * len(followed) >= len(queued):
                    return position, PageFeatures.from_bytes(features).only(followed).to_bytes(), ids[followed], "page"
        # There is no original behind these links, so their anchors and URLs are all there is.
        rows = database.execute(
            "select url, anchor from json_each(?) j join addresses a on a.id = j.value order by j.key",
            json.dumps(queued.tolist()),
        )
        links = [Link(*row) for row in rows]
        if document is None:
            return position, extractor.extract_links(links).to_bytes(), queued, "links"
        page = store.documents.get(document)
        reading = Reading(page.type, page.title, page.description, page.text, links=links, language=page.language)
        return position, await pool.run(parser.look, page.url, reading), queued, "page"

    done = 0
    async with aclosing(in_batches((recompute(*row) for row in stale), ahead=8 * pool.size)) as batches:
        async for batch in batches:
            with database.transaction():
                store.journal.set_features(batch)
            done += len(batch)
            progress("Judging again", done, len(stale))
