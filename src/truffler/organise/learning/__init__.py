"""Drafts an ontology from a collection: its terms, a hierarchy of themes, and what the text says of each term."""
