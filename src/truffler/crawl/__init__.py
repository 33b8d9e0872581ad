"""The coordinator of a crawl: its frontier, politeness, limits and loop."""
