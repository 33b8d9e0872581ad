"""Reads descriptions of web services, and pages that describe or point to them."""
