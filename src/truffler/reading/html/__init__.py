"""Reads a web page: its main text, its links, and what it states about itself."""

from truffler.reading.html.page import read_html
from truffler.reading.html.selection import check_options

__all__ = ["check_options", "read_html"]
