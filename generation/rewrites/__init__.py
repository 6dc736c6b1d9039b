"""Controlled rewrites, which change one thing in a scenario. Stored jobs name the handler by this package's path."""

from generation.resuming import resume_notes as resume_notes
from generation.rewrites.working import write_rewrite as write_rewrite
