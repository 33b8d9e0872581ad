"""From an original to a stored document. Crawling, adding and refreshing share this pipeline."""
