"""What a crawl has learned, as a summary for people and as priors for another crawl."""
