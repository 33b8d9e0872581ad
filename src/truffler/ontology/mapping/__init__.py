"""Finds what the concepts and properties of one ontology are to those of another."""
