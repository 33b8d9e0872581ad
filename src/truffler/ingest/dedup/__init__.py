"""Content deduplication: fingerprints propose copies, and the stored text confirms them."""
