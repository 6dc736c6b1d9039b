"""Rounds, blind assignments, adjudication and repair."""
