"""Finding the items' evidence in their story. Pure."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from annotation.quotes import find_quote


class Passage(NamedTuple):
    text: str
    items: tuple[int, ...]  # the items, counted from 1, that quote it


def marked_paragraphs(story: str, evidence: Sequence[Sequence[str]]) -> list[list[Passage]]:
    """`evidence` holds each item's quotes. They may overlap or cross paragraphs; an absent one marks nothing."""
    quoted_by: list[set[int]] = [set() for _character in story]
    for number, quotes in enumerate(evidence, 1):
        for quote in quotes:
            if span := find_quote(quote, story):
                for items in quoted_by[slice(*span)]:
                    items.add(number)
    paragraphs, start = [], 0
    for line, with_ending in zip(story.splitlines(), story.splitlines(keepends=True), strict=True):
        runs = groupby(zip(line, quoted_by[start : start + len(line)], strict=True), key=lambda pair: pair[1])
        paragraphs.append([Passage("".join(pair[0] for pair in run), tuple(sorted(items))) for items, run in runs])
        start += len(with_ending)
    return paragraphs
