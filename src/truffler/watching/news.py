"""Finds the news by comparing the documents with how the last digest left them. It owns the table `watched`.

The comparison is with stored state, so nothing is missed that an interrupted turn, a refresh or a crawl has brought.
"""

import sqlite3
from collections.abc import Iterator
from textwrap import shorten
from typing import Any, NamedTuple

from truffler.crawl.refresh_report import refresh_report
from truffler.language.sentences import sentences
from truffler.language.words import stems, stop_words, words
from truffler.store.database import Database
from truffler.watching.text_changes import changed_sentences, has_comments, without_comments

MAY_BE_NEWS = "kind not in ('listing', 'machinery') and duplicate_of is null"
"""SQL for the documents that a digest may name."""

_SENTENCE_CHARACTERS = 300
_SENTENCE_WORDS = 6
_SENTENCES_SHOWN = 5
_OPENING_SENTENCES = 30
_STATE = """
    select id, address, via, kind, duplicate_of, mark,
        (select max(number) from versions where document = id) as version,
        case when gone_at not null then 'gone' when kept then 'kept' else 'dropped' end as standing
    from documents
"""
_MOVED = f"""
    select d.*, w.version as old_version, w.standing as old_standing
    from ({_STATE}) d left join watched w on w.document = d.id
    where iif(w.document is null, d.standing = 'kept', w.version != d.version or w.standing != d.standing)
"""


class Item(NamedTuple):
    section: str
    document: int
    details: dict[str, Any]
    """Fields of `News`."""
    query: str | None = None


def begin_watching(database: Database) -> None:
    """Before the first turn: what the collection holds already is not news."""
    if not database.value("select 1 from watched union all select 1 from digests"):
        database.execute(f"insert into watched select id, version, standing from ({_STATE})")


def take_news(database: Database) -> list[Item]:
    """The news since the last call. Call it in the transaction that stores the digest."""
    query = f"select * from ({_MOVED}) where {MAY_BE_NEWS} and (address not null or via = 'address')"
    items = [item for row in database.execute(query).fetchall() if (item := _item(database, row))]
    database.execute(f"insert or replace into watched select id, version, standing from ({_MOVED})")
    return items


def _item(database: Database, row: sqlite3.Row) -> Item | None:
    id, was, now = row["id"], row["old_standing"], row["standing"]
    if now == "gone":
        return Item("gone", id, {}) if was == "kept" else None
    if was is None:
        is_find = row["address"] is not None and row["mark"] is None
        return Item("new", id, {"sentence": best_sentence(database, id)}) if is_find else None
    if (was, now) == ("gone", "kept"):
        return Item("new", id, {"sentence": best_sentence(database, id)})
    # A page whose text is as it was has been moved by a mark, by a change of topic, or by what the focus has learned.
    if "kept" not in (was, now) or (was != now and row["mark"] is not None) or not (change := _change(database, row)):
        return None
    if was == "dropped":
        return Item("new", id, {"sentence": best_sentence(database, id)} | change)
    return Item("changed" if now == "kept" else "off_topic", id, change)


def _change(database: Database, row: sqlite3.Row) -> dict[str, Any] | None:
    old = database.value("select text from versions where document = ? and number = ?", row["id"], row["old_version"])
    if old is None:
        return None
    new, markdown = database.execute("select text, markdown from bodies where document = ?", row["id"]).fetchone()
    if row["kind"] == "content" and has_comments(markdown):
        old, new = without_comments(old), without_comments(new)
    added, removed = changed_sentences(old, new)
    if not (added or removed):
        return None
    shown = {"added": added[:_SENTENCES_SHOWN], "removed": removed[:_SENTENCES_SHOWN]}
    return {name: [*map(_short, some)] for name, some in shown.items()} | {"since_version": row["old_version"]}


def best_sentence(database: Database, document: int, query: str = "") -> str:
    """A sentence with the most words of `query`. Of equals, the first that is whole and has a word of the title."""
    sql = "select title, text, language from documents join bodies on document = id where id = ?"
    title, text, language = database.execute(sql, document).fetchone()

    def terms(text: str) -> set[str]:
        return set(stems([word for word in words(text) if word not in stop_words(language)], language))

    def merit(sentence: str) -> tuple[int, bool, bool]:
        own, has_stop = terms(sentence), sentence.rstrip("\"'”’»)")[-1:] in ".!?。！？।؟"
        return len(wanted & own), has_stop and len(words(sentence)) >= _SENTENCE_WORDS, bool(named & own)

    wanted, named = terms(query), terms(title)
    candidates = sentences(text) if wanted else sentences(text[:10_000])[:_OPENING_SENTENCES]
    return _short(max((sentence for sentence in candidates if sentence != title), key=merit, default=""))


def _short(sentence: str) -> str:
    short = shorten(sentence, _SENTENCE_CHARACTERS, placeholder=" …")
    return short if len(short) > 2 else sentence[:_SENTENCE_CHARACTERS]  # Some scripts have no spaces to cut at.


def unreadable_sites(database: Database) -> dict[str, str]:
    """The sites with kept pages on which the latest refresh met failures and read no page, each with a reason."""
    report = refresh_report(database)
    if report is None or not report.causes:
        return {}

    def sites(condition: str, *values: str) -> Iterator[str]:
        query = f"select url from documents where (address not null or via = 'address') and {condition}"
        return map(_site, database.column(query, *values))

    silent = set(sites("kept and gone_at is null")).difference(sites("checked_at >= ?", report.started_at))
    return {site: reason for url, reason in report.causes.items() if (site := _site(url)) in silent}


def _site(url: str) -> str:
    return url.split("/")[2]
