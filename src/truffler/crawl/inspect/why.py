"""Explains what became of one address."""

import sqlite3
import time

from truffler.focus import signals as reasons
from truffler.focus.focus import Focus
from truffler.frontier.url_filter import FILTERED
from truffler.ingest.scoring import extractor_of
from truffler.steering.journal import FocusJournal
from truffler.steering.rescore import needs_rescore
from truffler.store.store import Store
from truffler.store.urls import UrlRecord, UrlTable
from truffler.types.crawl import Step, Trace
from truffler.types.errors import TrufflerError
from truffler.types.keeping import DESCRIPTIONS, UNFETCHED_KINDS
from truffler.types.plugins import PLUGIN_FAILED
from truffler.types.remote import Conversion


def why(store: Store, name: str) -> Trace:
    addresses = UrlTable(store.database)
    address = addresses.find(name)
    if address is None:
        document = store.documents.get(_find(store, name))
        crawled = store.database.value("select address from documents where id = ?", document.id)
        if crawled is None:
            state, reason = _verdict(store, _row(store, document.id), None)
            step = Step(document.url, document.via, "", document.score)
            return Trace(
                document.url,
                state,
                reason,
                [step],
                [],
                document.score,
                None,
                [],
                document.id,
                document.kind,
                document.verdict,
            )
        address = addresses.get(crawled)
    path = addresses.path(address)
    if (end := addresses.destination(address)).id != address.id:
        path.append(end)
    return _explain(store, address, end, [_step(store, step) for step in path])


def _explain(store: Store, address: UrlRecord, end: UrlRecord, path: list[Step]) -> Trace:
    link_signals = reasons.unpack_link(address.signals) if address.signals else []
    if end.state == "read" and end.document is not None:
        document, focus = _row(store, end.document), _focus(store)
        threshold = focus.threshold if focus else None
        state, reason = _verdict(store, document, threshold)
        if end.reason and state != "gone":
            detail = f" ({end.detail.rstrip('.')})" if end.detail else ""
            reason += f"; the last refresh failed: {end.reason}{detail}"
        if failure := store.documents.judge_failure(end.document):
            reason += f"; {failure}"
        if conversion := Conversion.from_metadata(store.documents.get(end.document).metadata):
            reason += f"; {conversion.describe()}"
        signals = focus.explain_page(end.id) if focus else []
        return Trace(
            end.url,
            state,
            reason,
            path,
            link_signals,
            document["score"],
            threshold,
            signals,
            end.document,
            document["kind"],
            store.documents.verdicts([end.document]).get(end.document),
        )
    if end.state == "queued":
        reason = _why_waiting(store, end)
        focus = _focus(store) if end.pinned is None else None
        link_signals = focus.explain_link(end.id) if focus else link_signals
    elif end.state == "read":
        reason = "it only lists other pages"
    elif end.reason in (FILTERED, PLUGIN_FAILED) and not end.detail:
        did = "refused it" if end.reason == FILTERED else "raised an exception on it"
        reason = f"the URL filter {store.database.settings.plugins.get('URL filter', 'of an earlier run')} {did}"
    elif end.reason in UNFETCHED_KINDS:
        evidence = f"the pages read at {end.detail} were" if end.detail else "its address shows that it is"
        reason = f"{evidence} {DESCRIPTIONS[end.reason]}, and --kinds does not name {end.reason}"
    else:
        reason = f"{end.reason or 'redirect loop'}{' ' if end.reason == 'duplicate' else ': '}{end.detail or ''}"
    return Trace(end.url, end.state, reason.rstrip(": "), path, link_signals, None, None, [], end.document)


def _why_waiting(store: Store, address: UrlRecord) -> str:
    problem, resting_until = store.database.execute(
        "select problem, resting_until from hosts where id = ?", address.host
    ).fetchone()
    if problem:
        return f"its host cannot be reached: {problem}"
    if resting_until > time.time():
        return f"its host has asked to be left alone until {time.strftime('%H:%M:%S', time.localtime(resting_until))}"
    return "it has failed, and will be tried again" if address.attempts else "it has not had its turn"


def _verdict(store: Store, document: sqlite3.Row, threshold: float | None) -> tuple[str, str]:
    if document["gone_at"]:
        return "gone", f"it has not been there since {document['gone_at'][:10]}"
    state = "kept" if document["kept"] else "dropped"
    if document["mark"] is not None:
        return state, "you marked it so"
    ruling = store.policy.keep_rules.ruling("content" if document["vouched"] else document["kind"], document["url"])
    if ruling and not document["added"]:
        return state, ruling.reason
    if document["score"] is None and document["address"] is not None and not document["added"]:
        return state, "it has not been scored yet" if store.topic else "with no topic, every page of its kind is kept"
    if document["added"] or document["score"] is None:
        return state, "you added it"
    if document["vouched"] and not document["passes"]:
        return state, "it describes a web service that fits the topic"
    bar = "the threshold" + ("" if threshold is None else f" of {threshold:.2f}")
    bar += "".join(f"; that is {verdict}" for verdict in store.documents.verdicts([document["id"]]).values())
    return state, f"its score of {document['score']:.2f} {'reaches' if document['kept'] else 'is below'} {bar}"


def _row(store: Store, id: int) -> sqlite3.Row:
    row: sqlite3.Row = store.database.execute("select * from documents where id = ?", id).fetchone()
    return row


def _step(store: Store, address: UrlRecord) -> Step:
    score = store.database.value("select score from documents where address = ?", address.id)
    return Step(
        address.url, "redirect" if address.hops and address.parent is not None else address.via, address.anchor, score
    )


def _focus(store: Store) -> Focus | None:
    topic = store.topic
    return FocusJournal(store, extractor_of(store, topic)).focus if topic and not needs_rescore(store) else None


def _find(store: Store, name: str) -> int:
    try:
        return store.documents.find(name)
    except TrufflerError:
        if "://" not in name:
            raise
        raise TrufflerError(
            f"No page that was read links to {name}. To have it fetched, give it as a --seed."
        ) from None
