"""The errors that have an HTTP status of their own. Other wrong usage is 400, and any other `TrufflerError` 409."""

from truffler.types.errors import TrufflerError


class RefusalError(TrufflerError):
    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers
