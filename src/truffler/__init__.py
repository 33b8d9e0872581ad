"""A semantic focused crawler."""
