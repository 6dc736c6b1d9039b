"""Draft repairs, written from the reviewers' notes. Stored jobs name the handler by this package's path."""

from generation.repairs.working import write_repair as write_repair
