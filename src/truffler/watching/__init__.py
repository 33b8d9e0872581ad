"""Keeps a collection current in turns, and tells its owner what is new."""
