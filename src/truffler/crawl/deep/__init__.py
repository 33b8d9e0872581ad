"""Deep crawling: reaches the records behind search forms, OpenSearch and OAI-PMH."""
