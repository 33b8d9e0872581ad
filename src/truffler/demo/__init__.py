"""A site to try truffler on, with no network."""
