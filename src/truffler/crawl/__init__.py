"""One run of the crawler: its options, budget and loop, and how each fetched page is committed."""
