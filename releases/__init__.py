"""Freezing, exporting and verifying releases."""
