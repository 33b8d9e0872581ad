"""Read-only reports on a crawl: its status, its activity, and what became of one URL."""
