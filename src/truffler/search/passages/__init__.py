"""Search by passage: the vectors, the index that is made on first use, and the ranking."""
