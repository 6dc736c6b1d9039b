"""Harder variants, aimed at a panel's real mistakes. Stored jobs name the handler by this package's path."""

from generation.hardening.working import harden_item as harden_item
from generation.resuming import resume_notes as resume_notes
