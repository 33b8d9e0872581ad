"""Builds the FastAPI application from the routes, the middleware and the browser's pages."""

import importlib
import pkgutil
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI

from truffler.server import routes, ui
from truffler.server.access import READER, ServerState
from truffler.server.accounts import Accounts
from truffler.server.collection_folders import CollectionFolders
from truffler.server.crawls import Crawls
from truffler.server.errors import Failure, explain_errors
from truffler.server.jobs import Jobs
from truffler.server.middleware import SecurityMiddleware
from truffler.server.redacting import RedactionMiddleware
from truffler.server.settings import Settings
from truffler.server.turns import Turns

API = "/api/v1"


def create_app(collections: CollectionFolders, settings: Settings, jobs: Jobs) -> SecurityMiddleware:
    app = _routed()
    crawls, accounts = Crawls(collections, jobs), Accounts(collections.state)
    app.state.server = ServerState(collections, settings, accounts, jobs, crawls, Turns(collections, settings, crawls))
    # Outside FastAPI's own middleware, so that even the reply to a crash has the headers.
    return SecurityMiddleware(app, settings)


def _routed() -> FastAPI:
    app = FastAPI(
        title="truffler",
        version=version("truffler"),
        summary="Crawl, search and organise collections of documents.",
        # FastAPI's own description is public, and its viewers load scripts from other sites.
        openapi_url=None,
        telemetry={
            "tracing": False,
            "metrics": False,
            "logs": False,
            "operation_spans": False,
            "auto_configure": False,
        },
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": Failure, "description": "The cause and the remedy."}},
    )
    explain_errors(app)
    app.add_middleware(RedactionMiddleware)
    for module in pkgutil.iter_modules(routes.__path__):
        router = importlib.import_module(f"{routes.__name__}.{module.name}").router
        app.include_router(router, prefix=API, tags=[module.name])

    @app.get(f"{API}/openapi.json", dependencies=[READER], tags=["session"])
    def get_openapi() -> dict[str, Any]:
        """This description."""
        return app.openapi()

    ui.mount(app)
    return app
