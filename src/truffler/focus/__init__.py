"""Focused crawling: how relevant a fetched page is, and which URL to fetch next.

`topic` reads the user's topic. In workers, `features` turns each page and its links into numbers. In the coordinator,
`Focus` collects those in the `graph`, and asks the `relevance_classifier` about pages and the `link_scorer` about URLs.
Both are logistic regressions with fixed `weights`; what a crawl learns goes into their features.
"""
