"""Cuts a document into passages that follow its structure: blocks, then sections, then passages of a given size."""
