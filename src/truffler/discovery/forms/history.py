"""Stores search endpoints, their queries and their results, so that the next run goes on from there."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from truffler.discovery.forms.endpoint import FormQuery, FormRequest
from truffler.discovery.forms.queries import SentQuery
from truffler.store.database import Database
from truffler.store.urls import REMOVED_IDS
from truffler.types import clock
from truffler.types.forms import QueryYield
from truffler.types.reading import Link

OLD_SECONDS = 7 * 24 * 3600


class ListedResult(NamedTuple):
    address: int
    link: Link
    is_new: bool


class FormHistory:
    """Owns the tables `doors` (endpoints), `askings` (queries), `listings` (results) and `form_cues`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def endpoints(self) -> list[sqlite3.Row]:
        return self._database.execute("select * from doors order by id").fetchall()

    def add_endpoint(self, name: str, kind: str, address: int) -> int:
        return self._database.insert("doors", name=name, kind=kind, address=address)

    def set_worth(self, id: int, worth: float, problem: str | None) -> None:
        self._database.update("doors", id, worth=round(worth, 4), problem=problem)

    def add_query(
        self, endpoint: int, address: int, asked: SentQuery, problem: str | None, listed: Sequence[ListedResult]
    ) -> int:
        url, body = asked.next or (None, None)
        id = self._database.insert(
            "askings",
            door=endpoint,
            address=address,
            **asked.query._asdict(),
            expected=asked.expected,
            pages=asked.pages,
            seen=asked.seen,
            results=asked.results,
            next_url=url,
            next_body=body,
            problem=problem,
            asked_at=clock.now(),
        )
        self._database.connection.executemany(
            "insert into listings values (?, ?, ?, ?, ?, ?)",
            [(id, place, at, is_new, link.anchor, link.context) for place, (at, link, is_new) in enumerate(listed)],
        )
        return id

    def erase_removed_results(self) -> None:
        """Erases what lists of results said of the URLs that a user has removed."""
        self._database.execute(f"update listings set title = '', context = '' where address in {REMOVED_IDS}")

    def note_followed(self, sent_query: int) -> None:
        self._database.update("askings", sent_query, next_url=None, next_body=None)

    def sent_queries(self) -> Iterator[tuple[int, SentQuery, list[ListedResult]]]:
        """Each with its endpoint and its results. A query that failed is left out, so that it gets another try."""
        now = clock.now()
        for row in self._database.execute("select * from askings order by id").fetchall():
            if row["problem"] and not row["pages"]:
                continue
            query = FormQuery(row["words"], row["field"], row["value"], row["label"])
            following = FormRequest(row["next_url"], row["next_body"]) if row["next_url"] else None
            is_old = clock.seconds_between(row["asked_at"], now) > OLD_SECONDS
            asked = SentQuery(
                row["id"], query, row["expected"], row["pages"], row["seen"], row["results"], following, is_old
            )
            rows = self._database.execute(
                "select address, title, context, is_new from listings where asking = ? order by place", asked.id
            )
            yield (
                row["door"],
                asked,
                [ListedResult(at, Link("", title, about), bool(new)) for at, title, about, new in rows],
            )

    def yields(self) -> list[QueryYield]:
        rows = self._database.execute(
            """
            with recursive ends(asking, address, hops) as (
                select asking, address, 0 from listings where is_new
                union all
                select asking, target, ends.hops + 1 from ends join addresses on id = address
                where target not null and ends.hops < 12
            ), outcomes as (
                select asking, sum(ends.hops = 0) as new, sum(ends.hops = 0 and visited_at not null) as fetched,
                    sum(kept) as kept
                from ends join addresses on addresses.id = ends.address
                left join documents on documents.address = ends.address group by asking
            )
            select name, kind, words, field, value, label, count(*), sum(results), total(new), total(fetched),
                total(kept), max(askings.problem)
            from askings join doors on doors.id = door left join outcomes on asking = askings.id
            group by door, words, field, value order by door, total(kept) desc, min(askings.id)
            """
        )
        return [
            QueryYield(
                name,
                kind,
                str(FormQuery(words, field, value, label)),
                pages,
                results,
                int(new),
                int(got),
                int(kept),
                why,
            )
            for name, kind, words, field, value, label, pages, results, new, got, kept, why in rows
        ]

    def cues(self) -> dict[str, tuple[int, int]]:
        return {word: (tried, led) for word, tried, led in self._database.execute("select * from form_cues")}

    def note_cue(self, word: str, tried: int, led: int) -> None:
        self._database.execute("insert or replace into form_cues values (?, ?, ?)", word, tried, led)
