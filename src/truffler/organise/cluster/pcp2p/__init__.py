"""Probabilistic clustering of texts among peers, over a distributed hash table."""
