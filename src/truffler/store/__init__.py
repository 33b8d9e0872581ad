"""The collection folder: SQLite holds the truth, and WARC files hold the bytes."""
