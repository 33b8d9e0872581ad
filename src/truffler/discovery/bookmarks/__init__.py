"""Bookmarks: reading them from files and services, and judging them against a topic."""
