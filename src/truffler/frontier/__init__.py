"""The URL frontier: URL dedup, filters, the scheduler, politeness and trap detection."""
