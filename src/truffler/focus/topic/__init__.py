"""The topic as keywords and as vectors."""
