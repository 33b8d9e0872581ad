"""Search engines, for a crawl that is given no address to start from."""
