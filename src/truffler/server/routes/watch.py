"""Watching: the schedule, digests, alerts, and where digests are sent."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from truffler.server.access import ADMIN, Body, Editable, Id, Readable, Reader, Server, Visitor
from truffler.server.addresses import web_addresses
from truffler.server.collection_internals import require_no_plugins
from truffler.server.job_log import Job
from truffler.server.redacting import stored_query
from truffler.server.refusals import RefusalError
from truffler.server.watches import sender_of
from truffler.types.digest import Alert, Digest
from truffler.types.errors import TrufflerError, require_text
from truffler.watching import atom
from truffler.watching.notifications import notifications
from truffler.watching.schedule import interval_of
from truffler.watching.watch import MAX_PAGES
from truffler.watching.webhook import new_secret, webhook_url
from truffler.web import urls

router = APIRouter(prefix="/collections/{name}")


class NewSchedule(Body):
    every: Annotated[str, Field(max_length=40)] | None
    """Such as 6h or 1d. Null ends the schedule."""
    max_pages: Annotated[int, Field(ge=1, lt=2**31)] = MAX_PAGES
    """Requests in a turn."""


class NewWebhook(Body):
    url: str


class Recipients(Body):
    urls: Annotated[list[str], Field(max_length=20)]
    """Apprise URLs. They replace the earlier ones."""


class NewAlert(Body):
    query: str


@dataclass(frozen=True, slots=True)
class Watching:
    every: str | None
    max_pages: int
    next_turn: str | None
    webhook: str | None
    """Its host alone, since the rest of its address may be a secret."""
    notify: list[str]
    """The scheme of each Apprise URL."""
    has_feed_token: bool
    """Whether the user who asks has one."""


@dataclass(frozen=True, slots=True)
class Secret:
    secret: str
    """Shown this once."""


@dataclass(frozen=True, slots=True)
class FeedToken:
    token: str
    """Shown this once."""


@router.get("/watch")
def get_watch(_: Readable, server: Server, user: Reader, name: str) -> Watching:
    watches = server.turns.watches
    settings = watches.get(name)
    return Watching(
        settings.every,
        settings.max_pages,
        server.turns.next_turn(name),
        settings.webhook and urls.host_of(settings.webhook),
        [url.partition("://")[0] for url in settings.notify],
        watches.has_feed_token(name, user),
    )


@router.put("/watch")
def set_schedule(collection: Editable, server: Server, user: Reader, name: str, schedule: NewSchedule) -> Watching:
    """The first turn is at once, unless there was one within the interval."""
    if schedule.every is not None:
        interval_of(schedule.every)
        require_no_plugins(collection)
    server.turns.watches.change(name, **schedule.model_dump(exclude_unset=True))
    server.turns.reschedule(name)
    return get_watch(collection, server, user, name)


@router.post("/watch/turn", status_code=202)
def start_turn(_: Editable, server: Server, user: Reader, name: str) -> Job:
    """Takes a turn now. It is followed, paused and stopped as a refresh is."""
    return server.turns.start(name, user.name)


@router.put("/watch/webhook")
def set_webhook(_: Editable, server: Server, name: str, webhook: NewWebhook) -> Secret:
    """Gives a new secret, with which the receiver verifies the signatures."""
    [url] = web_addresses([webhook_url(webhook.url)], allow_private=server.settings.allow_private)
    server.turns.watches.change(name, webhook=url, secret=(secret := new_secret()))
    return Secret(secret)


@router.delete("/watch/webhook", status_code=204)
def remove_webhook(_: Editable, server: Server, name: str) -> None:
    server.turns.watches.change(name, webhook=None, secret=None)


@router.put("/watch/notify", dependencies=[ADMIN], status_code=204)
def set_recipients(_: Editable, server: Server, name: str, recipients: Recipients) -> None:
    """Only for admins, since Apprise reaches any address and sends mail to anyone."""
    require_text(*recipients.urls)
    notifications(recipients.urls)
    server.turns.watches.change(name, notify=[url.strip() for url in recipients.urls])


@router.get("/digests")
def list_digests(
    collection: Readable,
    limit: Annotated[int, Query(ge=1, le=100)] = 10,
    before: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
    all: bool = False,
) -> list[Digest]:
    """Newest first. With `all`, the quiet ones too."""
    return collection.watch.digests(limit, before=before, all=all)


@router.get("/digests/{id}")
def get_digest(collection: Readable, id: Id) -> Digest:
    try:
        return collection.watch.digest(id)
    except TrufflerError:
        raise RefusalError(404, f"There is no digest {id}. Choose one from the list.") from None


@router.get("/alerts")
def list_alerts(collection: Readable) -> list[Alert]:
    return list(collection.alerts)


@router.post("/alerts", status_code=201)
def add_alert(collection: Editable, alert: NewAlert) -> Alert:
    """Saves a search. Digests report what matches it from now on."""
    return collection.alerts.add(stored_query(collection, alert.query))


@router.delete("/alerts/{id}", status_code=204)
def remove_alert(collection: Editable, id: Id) -> None:
    if all(alert.id != id for alert in collection.alerts):
        raise RefusalError(404, f"There is no alert {id}. It may have been removed already.")
    collection.alerts.remove(id)


@router.get("/feed", response_class=Response, responses={200: {"content": {atom.MEDIA_TYPE: {}}}})
def get_feed(
    request: Request, server: Server, user: Visitor, name: str, token: Annotated[str, Query(max_length=100)] = ""
) -> Response:
    """The digests in Atom. A feed token stands in for a login, here and nowhere else."""
    if not (user or server.turns.watches.opens_feed(name, token, server.accounts.users())):
        raise RefusalError(401, "The feed's token is missing or revoked. Make a new one on the Watch page.")
    sender = sender_of(name, server.settings.url or str(request.base_url))
    return Response(server.collections.open(name).watch._atom(sender), media_type=atom.MEDIA_TYPE)


@router.post("/feed/token", status_code=201)
def add_feed_token(_: Readable, server: Server, user: Reader, name: str) -> FeedToken:
    """Your own token for this collection's feed. It revokes the one that you had."""
    return FeedToken(server.turns.watches.new_feed_token(name, user))


@router.delete("/feed/token", status_code=204)
def revoke_feed_token(_: Readable, server: Server, user: Reader, name: str) -> None:
    server.turns.watches.revoke_feed_token(name, user)
