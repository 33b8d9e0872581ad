"""Finds a Chromium, and starts it so that it contacts nothing of its own accord."""

from __future__ import annotations

import logging
import os
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from truffler.types.errors import missing_extra

if TYPE_CHECKING:
    from playwright.async_api import Browser, Playwright, ProxySettings

_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
_PLAYWRIGHT_FOLDERS = ("~/.cache/ms-playwright", "~/Library/Caches/ms-playwright", "~/AppData/Local/ms-playwright")
_FLAGS = (
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--block-new-web-contents",
    "--js-flags=--max-old-space-size=1024",
    # QUIC, WebRTC and name look-ups would go round the proxy. Full and headless builds spell one switch differently.
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


def unavailable() -> str | None:
    """Why pages cannot be rendered, with the remedy, or None if they can. It starts nothing."""
    if find_spec("playwright") is None:
        return str(missing_extra("Rendering JavaScript", "browser"))
    if _program():
        return None
    if chosen := os.environ.get("TRUFFLER_CHROMIUM"):
        return f"TRUFFLER_CHROMIUM names {chosen}, which is not a program. Set it to the path of Chromium or Chrome."
    folders = filter(None, (os.environ.get("PLAYWRIGHT_BROWSERS_PATH"), *_PLAYWRIGHT_FOLDERS))
    if any(any(Path(folder).expanduser().glob("chromium*")) for folder in folders):
        return None
    return "Rendering JavaScript needs Chromium or Chrome. Install one, or run: playwright install chromium"


def _program() -> str | None:
    chosen = os.environ.get("TRUFFLER_CHROMIUM")
    return next(filter(None, map(shutil.which, [chosen] if chosen else _PROGRAMS)), None)


def proxy_settings(proxy: str) -> ProxySettings:
    # Chromium reaches loopback and link-local addresses directly unless it is told not to.
    return {"server": proxy, "bypass": "<-loopback>"}


async def launch(playwright: Playwright, proxy: str) -> Browser:
    from playwright.async_api import Error

    async def start(sandbox: bool) -> Browser:
        return await playwright.chromium.launch(
            executable_path=_program(),
            args=_FLAGS,
            ignore_default_args=["--disable-popup-blocking"],
            chromium_sandbox=sandbox,
            proxy=proxy_settings(proxy),
            handle_sigint=False,
        )

    if hasattr(os, "geteuid") and os.geteuid() == 0:
        return await start(sandbox=False)
    try:
        return await start(sandbox=True)
    except Error as error:
        if not any(word in str(error).lower() for word in ("sandbox", "namespace")):
            raise
    browser = await start(sandbox=False)
    logging.getLogger(__name__).warning(
        "Chromium's sandbox does not work here, so pages' scripts run without it. To run none, pass --render never."
    )
    return browser
