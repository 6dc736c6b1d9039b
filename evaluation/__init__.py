"""Asking a model an item, reading its answer, and judging open answers."""
