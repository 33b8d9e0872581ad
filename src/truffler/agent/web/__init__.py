"""The job of fetching pages for home."""
