"""Writes a collection out: its documents in many formats, and a report on how it was made."""
