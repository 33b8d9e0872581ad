"""Judgement: how well a page fits the topic, and which link to follow next."""
