"""Search engines, for a crawl that is given no URL to start from."""
