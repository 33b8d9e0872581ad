"""Redacts every JSON reply about a collection, so that no route has to remember to."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from truffler.collection import Collection
from truffler.export.redaction import Redactor, public_model
from truffler.server import notices
from truffler.server.collection_folders import CollectionFolders
from truffler.types.crawl import Status
from truffler.types.document import UPLOADS

ACCESS = "truffler.access"
"""The key in a request's scope under which the collection and the user are noted, once they are known."""

# Fields that hold a page's own content, where the address of a removed page is just one of its links.
_CONTENT = ("links", "text", "markdown", "metadata")
_MESSAGES = ("error", "notices", "step", "problems")
_CONCEPT_FILTER = re.compile(r'concept:("[^"]*"|[^\s)]+)')
_MAY_HOLD_ADDRESS = re.compile(r"://|=")


def stored_concepts(collection: Collection, names: Iterable[str]) -> list[str]:
    """Restores the IRIs among `names` that replies have shortened, since they held a local folder."""
    stored = _shortened_iris(collection)
    return [stored.get(name, name) for name in names]


def stored_query(collection: Collection, query: str) -> str:
    """The same for the `concept:` filters of a search."""
    stored = _shortened_iris(collection) if _CONCEPT_FILTER.search(query) else {}
    return _CONCEPT_FILTER.sub(
        lambda found: f'concept:"{stored[name]}"' if (name := found[1].strip('"')) in stored else found[0], query
    )


def without_folders(collection: Collection, ontology: bytes) -> bytes:
    """An exported ontology whose local IRIs are those that its file would give if it were uploaded."""
    folders = {iri.partition("#")[0].rpartition("/")[0] for iri in _shortened_iris(collection).values()}
    for folder in sorted(folders, key=len, reverse=True):
        ontology = ontology.replace(f"{folder}/".encode(), UPLOADS.encode())
    return ontology


def _shortened_iris(collection: Collection) -> dict[str, str]:
    database = collection._open().database
    iris = database.column("select iri from concepts where iri >= 'file:' and iri < 'file;'")
    return dict(zip(map(Redactor(database).text, iris), iris, strict=True))


def redacted_status(collection: Collection) -> Status:
    """For the list of all collections, which the middleware cannot tie to any one of them."""
    redactor, status = Redactor(collection._open().database), collection.status()
    return replace(redactor.value(status), policy=redactor.policy(status.policy), model=public_model(status.model))


class RedactionMiddleware:
    """Passes the JSON replies of routes that opened a collection through a `Redactor`, and adds their notices."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        held: Message | None = None

        async def send_redacted(message: Message) -> None:
            nonlocal held
            if message["type"] == "http.response.start" and ACCESS in scope and logged:
                MutableHeaders(scope=message)[notices.HEADER] = await run_in_threadpool(self._notices, logged, scope)
            if message["type"] == "http.response.start" and ACCESS in scope and _is_json(message):
                held = message
            elif held is None:
                await send(message)
            else:
                body = await run_in_threadpool(self._redacted, message["body"], scope)
                MutableHeaders(scope=held)["Content-Length"] = str(len(body))
                await send(held)
                await send({**message, "body": body})

        with notices.collected() as logged:
            await self._app(scope, receive, send_redacted)

    def _redacted(self, body: bytes, scope: Scope) -> bytes:
        redacted = self._reply(scope).redacted(json.loads(body))
        return json.dumps(redacted, ensure_ascii=False, separators=(",", ":")).encode()

    def _notices(self, logged: list[str], scope: Scope) -> str:
        return notices.header_value(self._reply(scope).redacted(logged, is_message=True))

    def _reply(self, scope: Scope) -> "_Reply":
        collection, user = scope[ACCESS]
        collections = scope["app"].state.server.collections
        return _Reply(Redactor(collection._open().database), collections, is_editor=user.may_act_as("editor"))


def _is_json(start: Message) -> bool:
    return start["status"] != 204 and MutableHeaders(scope=start).get("Content-Type") == "application/json"


class _Reply:
    """Redacts one reply's JSON. A field is known by its name and by the fields beside it."""

    def __init__(self, redactor: Redactor, collections: CollectionFolders, *, is_editor: bool) -> None:
        self._redactor = redactor
        self._collections = collections
        self._is_editor = is_editor

    def redacted(self, value: Any, *, is_message: bool = False) -> Any:
        if isinstance(value, list):
            return [self.redacted(item, is_message=is_message) for item in value]
        if isinstance(value, dict):
            return {self._text(name): self._field(value, name, is_message) for name in value}
        if isinstance(value, str):
            return self._collections.without_paths(self._text(value)) if is_message else self._text(value)
        return value

    def _text(self, text: str) -> str:
        return self._redactor.address(text) if _MAY_HOLD_ADDRESS.search(text) else text

    def _field(self, fields: dict[str, Any], name: str, is_message: bool) -> Any:
        value = fields[name]
        match name:
            case "path" if "public_url" in fields:
                return None
            case "url" if "public_url" in fields:
                return self._redactor.text(fields["public_url"])
            case "found_on" if isinstance(value, str) and self._redactor.is_removed(value):
                return None
            case "text" if "highlights" in fields or "marks" in fields:
                return self._redactor.text(value, keep_length=True)
            case "model" if isinstance(value, str):
                return public_model(value)
            case "policy" if "queued" in fields:
                # An editor's form shows the policy and sends it back.
                return value if self._is_editor else self._redactor.policy(value)
            case "stored" | "asked" if "suggestions" in fields:
                return value  # The same goes for this form, which is for editors alone.
            case "examples" if "vetoed" in fields and not self._is_editor:
                return [f"Example {number}" for number in range(1, len(value) + 1)]
        if name in _CONTENT:
            return self._redactor.value(value)
        return self.redacted(value, is_message=is_message or name in _MESSAGES)
