"""The names that version 0.1.0 offered from here."""

from sombench_core.reading.choices import JOIN, LIST, Choices, plain

__all__ = ["JOIN", "LIST", "Choices", "plain"]
