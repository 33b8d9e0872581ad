"""What users write about documents, and what truffler proposes that they write."""
