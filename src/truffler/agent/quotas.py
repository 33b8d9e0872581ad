"""The owner's limits: a data allowance and a battery floor."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .state import State

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
_SUPPLIES = Path("/sys/class/power_supply")


class DataQuota(NamedTuple):
    size: int
    period: str

    @classmethod
    def parse(cls, typed: str) -> DataQuota:
        found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmg]?)b?(?: ?/ ?(day|week|month))?", typed.strip().lower())
        if not found:
            raise ValueError("an allowance is a size for a day, a week or a month, such as 50MB/day")
        return cls(int(float(found[1]) * _UNITS[found[2]]), found[3] or "month")


class DataMeter:
    """Counts the bytes that the agent moves, both ways, by calendar day, week and month."""

    def __init__(self, state: State, allowance: DataQuota | None) -> None:
        self._state = state
        self.allowance = allowance
        self._spent: dict[str, int] = state.get("spent", {})
        self._unsaved = 0

    def spend(self, size: int) -> None:
        self._spent = {key: self._spent.get(key, 0) + size for key in map(time.strftime, _PERIODS.values())}
        self._unsaved += size
        if self._unsaved > 50_000:
            self.save()

    @property
    def room(self) -> float:
        if self.allowance is None:
            return float("inf")
        return self.allowance.size - self._spent.get(time.strftime(_PERIODS[self.allowance.period]), 0)

    def has_room(self, size: int = 1) -> bool:
        return size <= self.room

    def save(self) -> None:
        if self._unsaved:
            self._state.set("spent", self._spent)
            self._unsaved = 0


def battery(supplies: Path = _SUPPLIES) -> int | None:
    """The charge in percent. None while it is plugged in, or if the platform does not tell."""
    if termux := shutil.which("termux-battery-status"):
        # Without the Termux:API app, the command waits for ever.
        with suppress(OSError, ValueError, KeyError, TypeError, subprocess.SubprocessError):
            status = json.loads(subprocess.run([termux], capture_output=True, timeout=10, check=True).stdout)
            return int(status["percentage"]) if status["plugged"] == "UNPLUGGED" else None
    charges = []
    with suppress(OSError):
        for supply in supplies.iterdir():
            # A mouse's battery has the scope "Device".
            is_own = _read_attribute(supply / "type") == "Battery" and _read_attribute(supply / "scope") != "Device"
            if (
                is_own
                and _read_attribute(supply / "status") == "Discharging"
                and _read_attribute(supply / "capacity").isdecimal()
            ):
                charges.append(int(_read_attribute(supply / "capacity")))
    return max(charges, default=None)


def _read_attribute(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8").strip()
    except (OSError, ValueError):
        return ""
