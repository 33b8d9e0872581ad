"""The catalogue of web services: finding them in a crawl, keeping them, and matching them to a need."""
