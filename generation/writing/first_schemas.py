"""The reply schemas of 0.1.0. Never change them: a stored reply is found by its request, which holds the schema.

A job from that version goes on asking with these, so that it pays for no answer twice.
"""

from typing import Literal

from pydantic import BaseModel, Field

from generation.writing.reply_schemas import Knowledge, Line, Option, Paragraph, Person, Shape, Story
from jobs.enums import Kind


class WrittenItem(Shape):
    type: Literal["single", "multi", "judgment", "open"]
    question: Line
    options: list[Option] = Field(max_length=26)
    reference: Paragraph
    rationale: Paragraph
    evidence: list[Line] = Field(max_length=8)


class WrittenStory(Shape):
    story: Story
    cast: list[Person] = Field(max_length=12)
    knowledge: list[Knowledge] = Field(max_length=20)


class WrittenScenario(WrittenStory):
    items: list[WrittenItem] = Field(max_length=12)


class RewrittenItem(WrittenItem):
    source: int
    key: Literal["kept", "changed"]


class RewrittenScenario(WrittenStory):
    change: Line
    items: list[RewrittenItem] = Field(max_length=40)


class HarderVariant(WrittenStory):
    aim: Line
    item: WrittenItem


class Hardening(Shape):
    diagnosis: Paragraph
    variants: list[HarderVariant] = Field(max_length=8)


class DraftRepair(Shape):
    story: Story
    knowledge: list[Knowledge] = Field(max_length=20)
    item: WrittenItem
    note: Line


BY_KIND: dict[str, type[BaseModel]] = {
    Kind.GENERATE: WrittenScenario,
    Kind.REWRITE: RewrittenScenario,
    Kind.HARDEN: Hardening,
    Kind.REPAIR: DraftRepair,
}
