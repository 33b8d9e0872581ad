"""The command line: a thin layer over `truffler.Collection`."""

from truffler.cli.app import main

__all__ = ["main"]
