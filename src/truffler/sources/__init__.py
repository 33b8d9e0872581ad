"""Where addresses come from, other than links: search engines, bookmarks, forms and harvesting protocols."""
