"""A sentence for the lead, with the page where they can act on it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from sombench_core.tables import Column, Table


class Advice(NamedTuple):
    code: str
    text: str
    action: str
    url: str


def advice_table(name: str, title: Any, advice: Iterable[Advice]) -> Table:
    return Table(name, title, [Column(key) for key in Advice._fields], [each._asdict() for each in advice])
