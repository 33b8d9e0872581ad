"""Work that goes wrong. Workers import this by name."""

import os

from truffler.ingest.parse import PageParser


class Rogue(PageParser):
    def divide(self, number):
        if number is None:
            os._exit(1)
        return 1 / number

    def _sight(self, url, reading):
        if url.endswith("/crash"):
            os._exit(1)
        return super()._sight(url, reading)
