"""Probabilistic clustering of texts among peers, over a distributed hash table.

It starts from k-means of a sample. Consistent hashing then gives each peer a share of the documents, some clusters to
hold and some terms to own. In each round:

1. Each holder builds its clusters' centroids, and a summary of each: its top terms with their weights.
2. It publishes each cluster to the owners of the terms in its summary.
3. A peer looks up its documents' top terms. The clusters published under them are a document's candidates.
4. A summary bounds how near its cluster can be. A document is compared in full with its present cluster, and then with
   the candidates in order of their bounds, until no bound beats the best so far.

The report counts neither the start nor the dealing out of documents.
"""
