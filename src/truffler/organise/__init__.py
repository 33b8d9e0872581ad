"""Putting a collection in order: its ontology, classes and clusters, and how good they are."""
