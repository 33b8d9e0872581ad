"""Readers for everything but web pages, one module for each family of formats."""
