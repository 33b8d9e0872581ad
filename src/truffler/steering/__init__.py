"""Keeps the focus in step with the collection: its journal, the user's corrections, and rescoring."""
