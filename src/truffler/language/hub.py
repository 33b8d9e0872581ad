"""Gets single files from the Hugging Face hub and its local cache."""

import logging
import os
from pathlib import Path
from typing import Any

# The library reports to its makers unless this is set before it is imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_SECONDS_TO_CONNECT = 4
_SECONDS_TO_ANSWER = 30
_WORTH_A_NOTICE = 5_000_000


def cached(repository: str, path: str) -> Path | None:
    """The file, if it was downloaded before. This reads the cache's documented layout, as its library loads slowly."""
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    root = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE") or Path(home, "hub")
    folder = Path(os.path.expandvars(root)).expanduser() / f"models--{repository.replace('/', '--')}"
    try:
        file = folder / "snapshots" / (folder / "refs/main").read_text(encoding="utf-8").strip() / path
    except OSError:
        return None
    return file if file.is_file() else None


def download(repository: str, path: str) -> Path | None:
    """The file, or None if the repository has no such file. Raises ConnectionError with the cause otherwise."""
    import httpx2
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

    timeout: Any = httpx2.Timeout(_SECONDS_TO_ANSWER, connect=_SECONDS_TO_CONNECT)
    try:
        # A download retries for 23 seconds when there is no network. This request fails at once.
        size = get_hf_file_metadata(hf_hub_url(repository, path), timeout=timeout).size or 0
        if size > _WORTH_A_NOTICE and not cached(repository, path):
            logging.getLogger(__name__).warning("Downloading %s of %s (%d MB), once.", path, repository, size / 1e6)
        return Path(hf_hub_download(repository, path))
    except errors.RemoteEntryNotFoundError:
        return None
    except errors.RepositoryNotFoundError as error:
        raise ConnectionError("the model hub has no public model of that name") from error
    except errors.HfHubHTTPError as error:
        if error.response.status_code == 404:
            return None
        raise ConnectionError(f"the model hub answered {error.response.status_code}") from error
    except errors.OfflineModeIsEnabled as error:
        raise ConnectionError("HF_HUB_OFFLINE is set") from error
    except (httpx2.HTTPError, OSError) as error:
        raise ConnectionError(getattr(error, "strerror", None) or "the model hub cannot be reached") from error
