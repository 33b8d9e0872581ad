"""Measuring crawls, classifiers and searches against what is known to be right."""
