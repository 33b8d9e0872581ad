"""Notes that the documents of format 1 wait to be read again. Until then, today's readings differ from theirs."""

import logging
import sqlite3

log = logging.getLogger(__name__)


def upgrade(connection: sqlite3.Connection) -> None:
    query = "insert into settings select 'reread_up_to', '0' from documents where type != 'record' limit 1"
    if connection.execute(query).rowcount:
        log.warning("An earlier truffler read these documents. `truffler reread` gives them cleaner text, offline.")
