"""Gets single files from the Hugging Face hub and its local cache."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# The library reports to its makers unless this is set before it is imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RERANKER_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
REVISIONS = {
    DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9",
    MULTILINGUAL_MODEL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    RERANKER_MODEL: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}
"""The commits that are downloaded. Stored vectors were made with them, so another commit needs a migration."""

_SECONDS_TO_CONNECT = 4
_SECONDS_TO_ANSWER = 30
_WORTH_A_NOTICE = 5_000_000
_downloading = threading.Lock()


def cached(repository: str, revision: str, path: str) -> Path | None:
    """The file, if it was downloaded before. No request is made."""
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(repository, path, revision=revision)
    except OSError:
        return None
    return Path(found) if isinstance(found, str) else None


def download(repository: str, revision: str, path: str) -> Path | None:
    """The file, or None if the repository has no such file. Raises ConnectionError with the cause otherwise."""
    import httpx2
    from huggingface_hub import errors, get_hf_file_metadata, get_session, hf_hub_download, hf_hub_url

    try:
        get_session()
    except (ImportError, ValueError, httpx2.InvalidURL) as error:
        # The library's message quotes the proxy's address, which may hold a password.
        raise ConnectionError(
            "a proxy variable, such as ALL_PROXY, cannot be used (it must start with http://, https:// or socks5://)"
        ) from error
    timeout: Any = httpx2.Timeout(_SECONDS_TO_ANSWER, connect=_SECONDS_TO_CONNECT)
    try:
        with _without_xet():
            # A download retries for 23 seconds when there is no network. This request fails at once.
            size = get_hf_file_metadata(hf_hub_url(repository, path, revision=revision), timeout=timeout).size or 0
            if size > _WORTH_A_NOTICE and not cached(repository, revision, path):
                notice = "Downloading %s of %s (%d MB), once."
                logging.getLogger(__name__).warning(notice, path, repository, size / 1e6)
            return Path(hf_hub_download(repository, path, revision=revision))
    # The library passes on the exceptions of its transports, which have no common base.
    except Exception as error:
        is_absent = isinstance(error, errors.HfHubHTTPError) and error.response.status_code == 404
        if is_absent and not isinstance(error, errors.RepositoryNotFoundError | errors.RevisionNotFoundError):
            return None
        raise ConnectionError(_cause(error, revision)) from error


def _cause(error: Exception, revision: str) -> str:
    from urllib.request import getproxies

    from huggingface_hub import errors

    match error:
        case errors.RepositoryNotFoundError():
            return "the model hub has no public model of that name"
        case errors.RevisionNotFoundError():
            return f"the model hub lacks its revision {revision}"
        case errors.HfHubHTTPError():
            return f"{error.response.url.host} answered {error.response.status_code}"
        case errors.OfflineModeIsEnabled():
            return "HF_HUB_OFFLINE is set"
        case OSError() if error.strerror:
            return f"it cannot be saved ({error.strerror}; HF_HOME names the folder)"
    return "the model hub cannot be reached" + " through the proxy" * bool(getproxies().keys() & {"all", "https"})


@contextmanager
def _without_xet() -> Iterator[None]:
    """Xet, the library's default transfer, needs hosts that firewalls often refuse. Plain HTTPS serves the same files.

    The setting is put back afterwards, since the program that uses truffler may download larger models of its own.
    """
    from huggingface_hub import constants

    with _downloading:
        before, constants.HF_HUB_DISABLE_XET = constants.HF_HUB_DISABLE_XET, True
        try:
            yield
        finally:
            constants.HF_HUB_DISABLE_XET = before
