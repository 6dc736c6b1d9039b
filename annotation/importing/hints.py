"""Adds a hint, such as a flag's name, to a message. A page's messages get none, since it has choices instead."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_FOR_A_PAGE = ContextVar("for_a_page", default=False)


@contextmanager
def for_a_page() -> Iterator[None]:
    """The messages that are made inside carry no hints."""
    token = _FOR_A_PAGE.set(True)
    try:
        yield
    finally:
        _FOR_A_PAGE.reset(token)


def on_a_page() -> bool:
    return _FOR_A_PAGE.get()


def hinted(message: str, hint: str) -> str:
    return message if on_a_page() else f"{message} ({hint})"
