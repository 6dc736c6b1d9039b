"""Runs: planning them, doing their work, their records, and verifying their exported folders."""
