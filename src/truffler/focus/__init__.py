"""Judgement: what the topic means, which pages are on it, and which links lead to more."""
