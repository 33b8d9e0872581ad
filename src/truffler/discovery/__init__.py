"""Sources of URLs other than links: seeds, sitemaps, search engines, bookmarks and search forms."""
