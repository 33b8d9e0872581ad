"""When turns are taken. APScheduler keeps the time; all that must outlast a restart is when the last turn began."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from apscheduler.jobstores.base import JobLookupError
from apscheduler.schedulers.background import BackgroundScheduler

from truffler.types import clock
from truffler.types.errors import UsageError
from truffler.types.policy import Policy

_SHORTEST, _LONGEST = timedelta(minutes=1), timedelta(days=366)
_POSTPONEMENT = timedelta(minutes=1)
_RESEND_MINUTES = 15


def interval_of(every: str | float) -> timedelta:
    with suppress(UsageError, OverflowError):
        if (
            _SHORTEST
            <= (interval := timedelta(seconds=Policy().changed({"max_time": every}).max_time or 0))
            <= _LONGEST
        ):
            return interval
    raise UsageError(f'Turns cannot be "{str(every)[:40]}" apart. Give from a minute to a year, such as 6h, 1d or 1w.')


class Schedule:
    """Calls each collection's turn at its interval, in threads of its own. However many were missed, one is made up.

    `resend` is called at the start and then every quarter of an hour. That also wakes the scheduler, whose own wait
    does not count the time that the machine was asleep.
    """

    def __init__(self, resend: Callable[[], None]) -> None:
        defaults = {"coalesce": True, "misfire_grace_time": None}
        self._scheduler = BackgroundScheduler(timezone=UTC, job_defaults=defaults)
        self._scheduler.add_job(resend, "interval", minutes=_RESEND_MINUTES, next_run_time=datetime.now(UTC))

    def start(self) -> None:
        self._scheduler.start()

    def close(self) -> None:
        if self._scheduler.running:
            self._scheduler.shutdown(wait=False)

    def set(self, name: str, every: timedelta, last_turn: Callable[[], str | None], turn: Callable[[], None]) -> None:
        def due_at() -> datetime:
            now, last = datetime.now(UTC), last_turn()
            # A last turn in the future comes of a clock that was wrong.
            return max(now, min(now, datetime.fromisoformat(last)) + every) if last else now

        def take_turn() -> None:
            # A turn that was resumed, or taken by hand, may have just done the work.
            if (due := due_at()) > datetime.now(UTC) + every / 2 and (last_turn() or "") <= clock.now():
                self._move(name, due)
            else:
                turn()

        seconds = every.total_seconds()
        self._scheduler.add_job(
            take_turn, "interval", seconds=seconds, id=name, next_run_time=due_at(), replace_existing=True
        )

    def remove(self, name: str) -> None:
        with suppress(JobLookupError):
            self._scheduler.remove_job(name)

    def postpone(self, name: str) -> None:
        """Has a turn that could not be taken called again soon."""
        self._move(name, datetime.now(UTC) + _POSTPONEMENT)

    def next_turn(self, name: str) -> str | None:
        job = self._scheduler.get_job(name)
        return clock.stamp(job.next_run_time) if job else None

    def _move(self, name: str, moment: datetime) -> None:
        with suppress(JobLookupError):
            self._scheduler.modify_job(name, next_run_time=moment)
