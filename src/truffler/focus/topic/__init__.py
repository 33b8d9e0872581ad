"""The one reading of the topic.

`query` interprets what the user typed. `keywords` matches that reading in text, `embedding` compares it with pages and
links, and `similarity` with short texts. Pages, links, passages and devices' models are scored by the first two,
through `FeatureExtractor`. Search results, bookmarks, forms and services are scored by `TopicSimilarity`.
"""
