"""What a writer must reply. Options carry their own truth and reason, so that they can be shuffled safely."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from annotation.content import MAX_POINTS
from annotation.turns import MOST_TURNS
from sombench_core.text import is_storable


def _storable(text: str) -> str:
    if not is_storable(text):
        raise ValueError("holds a NUL or a broken Unicode character")
    return text.strip()


LONGEST_LINE, LONGEST_PARAGRAPH, MOST_ITEMS = 600, 1500, 40
# Servers that enforce a schema need the lengths, or a weak model never closes a string.
Name = Annotated[str, Field(max_length=60), AfterValidator(_storable)]
Line = Annotated[str, Field(max_length=LONGEST_LINE), AfterValidator(_storable)]
Paragraph = Annotated[str, Field(max_length=LONGEST_PARAGRAPH), AfterValidator(_storable)]
# llama.cpp drops the whole schema if a length reaches 2,000. A longer story from another server is no fault.
Story = Annotated[str, Field(json_schema_extra={"maxLength": 1990}), AfterValidator(_storable)]


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Person(Shape):
    name: Name
    role: Line


class Knowledge(Shape):
    who: Name
    knows: Line
    how: Line


class Option(Shape):
    text: Line
    correct: bool
    reason: Line


class WrittenItem(Shape):
    type: Literal["single", "multi", "judgment", "open"]
    question: Line
    options: list[Option] = Field(max_length=26)
    reference: Paragraph
    points: list[Line] = Field(
        default_factory=list,
        max_length=MAX_POINTS,
        description="An open item's scoring points: things that a full answer says.",
    )
    rationale: Paragraph
    evidence: list[Line] = Field(max_length=8)


class WrittenStory(Shape):
    story: Story
    cast: list[Person] = Field(max_length=12)
    knowledge: list[Knowledge] = Field(max_length=20)


class WrittenScenario(WrittenStory):
    items: list[WrittenItem] = Field(max_length=12)


SkillOrNone = Literal["ask", "defer", "repair", "update", "hold", "act", "none"]


class TurnOption(Option):
    move: SkillOrNone
    reaction: Line


class _TurnStart(Shape):
    skill: SkillOrNone
    event: Paragraph


# In this order of bases the event comes before the question, as a model must write them.
class WrittenTurn(WrittenItem, _TurnStart):
    options: list[TurnOption] = Field(max_length=26)  # type: ignore[assignment]
    reaction: Line = Field(default_factory=str, description="What follows any answer. Empty in a single choice.")


class WrittenEpisode(WrittenStory):
    items: list[WrittenTurn] = Field(min_length=1, max_length=MOST_TURNS)


class RewrittenItem(WrittenItem):
    source: int
    key: Literal["kept", "changed"]


class RewrittenTurn(WrittenTurn, RewrittenItem):
    pass


class RewrittenScenario(WrittenStory):
    change: Line
    items: list[RewrittenItem] = Field(max_length=MOST_ITEMS)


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
