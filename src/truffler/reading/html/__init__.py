"""Reads a web page: its main text, its links, and what it states about itself."""

from truffler.reading.html.choosing import check_options
from truffler.reading.html.page import read_html

__all__ = ["check_options", "read_html"]
