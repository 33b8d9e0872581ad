from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from tests.crawling import wait_until
from truffler.types import clock
from truffler.watching.schedule import Schedule

DAY = timedelta(days=1)


@pytest.mark.parametrize(
    ("days_ago", "turns", "days_to_next"), [(None, 1, 1), (9.5, 1, 1), (0.25, 0, 0.75), (-99, 0, 1)]
)
def test_after_a_restart_missed_turns_run_once_and_none_runs_early(days_ago, turns, days_to_next):
    last, taken, resent = days_ago and clock.stamp(datetime.now(UTC) - days_ago * DAY), [], []
    with closing(Schedule(lambda: resent.append(1))) as schedule:
        schedule.set("birds", DAY, lambda: last, lambda: taken.append(1))
        schedule.start()
        wait_until(lambda: resent and len(taken) >= turns)
        days = clock.seconds_between(clock.now(), schedule.next_turn("birds")) / DAY.total_seconds()
    assert (len(taken), days) == (turns, pytest.approx(days_to_next, abs=0.01))
