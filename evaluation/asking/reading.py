"""Reading replies by the rules of one version. Pure.

A run names its reader in its manifest, and is resumed, exported and verified by that one. To change a published
rule, keep a copy of the rules as they were, as `reader_v1` is, and raise the number.
"""

from collections.abc import Sequence

from evaluation.asking.reader_v1 import answers as first_rules
from sombench_core.reading import answers

READER_VERSION = 2
READERS = {1: first_rules, 2: answers}


def read_answer(
    reply: str, *, item_type: str, options: Sequence[str], reader: int = READER_VERSION
) -> list[str] | None:
    """The sorted letters that a reply to a closed item chooses, or None."""
    return READERS[reader].read_answer(reply, item_type=item_type, options=options)


def read_open_answer(reply: str, *, reader: int = READER_VERSION) -> str | None:
    """The reply without its reasoning. None if it says nothing."""
    return READERS[reader].read_open_answer(reply)
