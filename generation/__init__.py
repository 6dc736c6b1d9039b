"""Asks models to write: scenarios, controlled rewrites, harder variants and draft repairs."""
