"""Ontologies: reading and writing them, steering a topic by them, and mapping one onto another."""
