"""Messages that must arrive exactly once. They wait on disk, numbered, until home says that it has committed them."""

from __future__ import annotations

from dataclasses import replace

from .state import State
from .wire import Message


class Spool:
    def __init__(self, state: State) -> None:
        self._state = state

    def __len__(self) -> int:
        return int(self._state.value("select count(*) from spool"))

    def put(self, message: Message) -> None:
        self._state.execute("insert into spool (message) values (?)", message.pack())

    def after(self, number: int) -> Message | None:
        row = self._state.execute("select * from spool where number > ? order by number limit 1", number).fetchone()
        return None if row is None else replace(Message.unpack(row[1]), number=row[0])

    def confirm(self, number: int) -> None:
        self._state.execute("delete from spool where number <= ?", number)
