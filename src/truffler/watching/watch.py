"""`Collection.watch`: takes turns, and reads their digests."""

import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from datetime import datetime, timedelta
from typing import Any, TypedDict, Unpack

from filelock import Timeout

from truffler.export import destination
from truffler.export.redaction import Redactor
from truffler.store.runs import CrawlRunningError
from truffler.store.store import Store
from truffler.types import clock
from truffler.types.arguments import StrPath, Texts, require_at_least, texts_of
from truffler.types.crawl import RefreshResult
from truffler.types.digest import Digest
from truffler.types.errors import TrufflerError
from truffler.types.plugins import PageJudge, UrlFilter
from truffler.types.policy import Policy
from truffler.types.progress import Progress
from truffler.watching import news
from truffler.watching.alerts import Alerts
from truffler.watching.delivery import Channel, deliver
from truffler.watching.digests import DigestTable
from truffler.watching.notifications import notifications
from truffler.watching.wording import Sender
from truffler.web.guard import Guard

log = logging.getLogger(__name__)

MAX_PAGES = 500
"""A turn's budget, unless another is given."""


class TurnOptions(TypedDict, total=False):
    """They mean what they do in `refresh`."""

    max_pages: int | str | None
    max_time: float | str | None
    delay: float | str
    judge: PageJudge | str | None
    url_filter: UrlFilter | str | None
    judge_url: str | None
    judge_model: str | None
    judge_calls: int | None
    headers: Texts
    cookies: StrPath | None
    workers: int | None
    cluster: str | None
    progress: Progress


class Watch:
    """`Collection.watch`. Call it for one turn."""

    def __init__(self, store: Store, alerts: Alerts, refresh: Callable[..., RefreshResult]) -> None:
        self._database = store.database
        self._refresh = refresh
        self._table = DigestTable(store.database)
        self._sender = Sender(store.folder.resolve().name)
        self._alerts = alerts

    def __call__(
        self,
        *,
        webhook: str | None = None,
        webhook_secret: str | None = None,
        notify: Texts = (),
        feed: StrPath | None = None,
        **options: Unpack[TurnOptions],
    ) -> Digest:
        """Takes one turn, and sends its digest to `webhook`, to the Apprise URLs of `notify` and to the file `feed`."""
        channels = _channels(webhook, webhook_secret, notify)
        self._write_feed(feed)
        return self._turn(self._sender, channels, dict(options), feed)

    def every(
        self,
        interval: str | float,
        *,
        webhook: str | None = None,
        webhook_secret: str | None = None,
        notify: Texts = (),
        feed: StrPath | None = None,
        **options: Unpack[TurnOptions],
    ) -> Iterator[Digest]:
        """Takes a turn whenever `interval` has passed since the last one, and yields each digest. It never ends."""
        from truffler.watching.schedule import interval_of

        self._database.require_writable()
        Policy().changed({name: value for name, value in options.items() if name in Policy.__dataclass_fields__})
        every, channels = interval_of(interval), _channels(webhook, webhook_secret, notify)
        self._write_feed(feed)
        return self._turns(every, channels, feed, dict(options))

    def digests(self, limit: int = 10, *, before: int | None = None, all: bool = False) -> list[Digest]:
        """The latest digests, newest first, or those before the id `before`. With `all`, the quiet ones too."""
        require_at_least(1, limit=limit)
        return self._table.latest(limit, before, all=all)

    def digest(self, id: int) -> Digest:
        return self._table.get(id)

    def _turns(
        self, every: timedelta, channels: Sequence[Channel], feed: StrPath | None, options: dict[str, Any]
    ) -> Iterator[Digest]:
        """The turns are taken in the caller's thread, where Ctrl-C reaches them."""
        from truffler.watching.schedule import Schedule

        name, is_due, has_worked = self._sender.name, threading.Event(), False
        with closing(Schedule(lambda: self._resend(self._sender, channels))) as schedule:
            schedule.set(name, every, self._table.last_turn, is_due.set)
            schedule.start()
            while True:
                # Windows delivers Ctrl-C only between waits.
                if not is_due.wait(1):
                    next_turn = datetime.fromisoformat(schedule.next_turn(name) or clock.now()).astimezone()
                    log.warning("The next turn is at %s.", f"{next_turn:%Y-%m-%d %H:%M}")
                    while not is_due.wait(1):
                        pass
                is_due.clear()
                try:
                    digest = self._turn(self._sender, channels, options, feed)
                except CrawlRunningError:
                    log.warning("A crawl is running in the collection, so the turn waits.")
                    schedule.postpone(name)
                except (TrufflerError, OSError) as error:
                    if not has_worked:
                        raise
                    log.warning("This turn has failed. %s", error)
                else:
                    has_worked = True
                    yield digest

    def _turn(
        self, sender: Sender, channels: Sequence[Channel], options: dict[str, Any], feed: StrPath | None = None
    ) -> Digest:
        database, started_at = self._database, clock.now()
        with ExitStack() as held:
            try:
                held.enter_context(database.lock("watch").acquire(blocking=False))
            except Timeout:
                raise CrawlRunningError(f"Another turn is under way in {database.folder}. Wait for it.") from None
            news.begin_watching(database)
            requests = self._refresh(turn=True, **{"max_pages": MAX_PAGES} | options).requests
            unreadable, matches = news.unreadable_sites(database), self._alerts._matches()
            # A digest that a power cut undid after it was sent would be made again under another id.
            with database.durably(), database.transaction():
                items = [*news.take_news(database), *self._alerts._take_new(matches)]
                digest = self._table.add(started_at, requests, items, unreadable, (one.name for one in channels))
            self._write_feed(feed)
        self._resend(sender, channels)
        return self._table.get(digest.id)

    def _resend(self, sender: Sender, channels: Sequence[Channel]) -> None:
        deliver(self._database, sender, channels)

    def _atom(self, sender: Sender) -> bytes:
        from truffler.watching import atom

        return atom.feed(sender, Redactor(self._database).value(self._table.latest(atom.ENTRIES)))

    def _write_feed(self, feed: StrPath | None) -> None:
        if feed is not None:
            with destination.opened(destination.checked(feed)) as file:
                file.write(self._atom(self._sender))


def _channels(webhook: str | None, secret: str | None, notify: Texts) -> list[Channel]:
    channels: list[Channel] = [*notifications(texts_of(notify))]
    if webhook:
        from truffler.watching.webhook import Webhook, webhook_url

        url = webhook_url(webhook)
        channels.append(Webhook(url, secret or os.environ.get("TRUFFLER_WEBHOOK_SECRET"), Guard.for_user_urls([url])))
    return channels
