"""Every failure becomes `{"error": "cause and remedy"}`, with no path of the server in it."""

from dataclasses import dataclass

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from truffler.server.refusals import RefusalError
from truffler.types.errors import TrufflerError, UsageError

_PLAIN = {
    404: "There is nothing at this address. /api/v1/openapi.json lists the routes.",
    405: "This address does not take that method. /api/v1/openapi.json lists the routes.",
}


@dataclass(frozen=True, slots=True)
class Failure:
    error: str


def explain_errors(app: FastAPI) -> None:
    async def reply(request: Request, error: Exception) -> JSONResponse:
        status, message = _explained(error)
        message = request.app.state.server.collections.without_paths(message).encode(errors="replace").decode()
        return JSONResponse({"error": message}, status, getattr(error, "headers", None))

    for kind in (TrufflerError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, reply)


def _explained(error: Exception) -> tuple[int, str]:
    match error:
        case RefusalError():
            return error.status, str(error)
        case TrufflerError():
            return 400 if isinstance(error, UsageError) else 409, str(error)
        case HTTPException():
            return error.status_code, _PLAIN.get(error.status_code, error.detail)
        case RequestValidationError():
            return 400, _invalid(error)
    return 500, "The server failed. Its log says why; tell its admin."


def _invalid(error: RequestValidationError) -> str:
    faults = []
    for fault in error.errors()[:3]:
        if fault["type"] == "json_invalid" or tuple(fault["loc"]) == ("body",):
            return "The body must be a JSON object, sent as Content-Type: application/json."
        faults.append(f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg'].removeprefix('Value error, ')}")
    return "; ".join(faults).rstrip(".") + "."
