"""Feature extraction for a page and its links. It runs in workers, and knows the topic but not the crawl."""
