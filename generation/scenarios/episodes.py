"""The unit that writes one new episode."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from annotation.item_types import type_rules
from generation import prompts
from generation.enums import Fate
from generation.scenarios.cells import CellGoal
from generation.scenarios.turn_plans import OPTION_COUNT
from generation.screening.writer import ScreenedWriter
from generation.writing import placeholders
from generation.writing.admitting import add_to_bank
from generation.writing.checks import OPENING_BANDS, reply_faults
from generation.writing.faults import Fault
from generation.writing.parsing import ParsedScenario, cast_of, item_values, story_values
from generation.writing.reply_schemas import WrittenEpisode
from generation.writing.writer import Writer
from jobs.models import Job, Unit

Episode = ParsedScenario[WrittenEpisode]


def _asked(payload: dict[str, Any]) -> list[tuple[str, str]]:
    return list(zip(payload["skills"], payload["types"], strict=True))


def prompt_values(payload: dict[str, Any], language: str) -> dict[str, str]:
    line = prompts.shipped_episodes(language)["words"]["turn"]
    turns = [line.format(number=n, skill=skill, type=kind) for n, (skill, kind) in enumerate(_asked(payload), 1)]
    return placeholders.for_story(payload, language, perspective=None, length=None) | {
        "length": placeholders.length_in_words(language, OPENING_BANDS[language]),
        "turns": "\n".join(f"- {each}" for each in turns),
    }


def parse(written: WrittenEpisode, language: str, payload: dict[str, Any]) -> Episode:
    turns = zip_longest(written.items, payload["slots"][: len(written.items)])
    items = [
        item_values(turn, language, slot=slot, turn=number) | {"paradigm": payload["paradigm"]}
        for number, (turn, slot) in enumerate(turns, 1)
    ]
    return ParsedScenario(written, story_values(written) | {"language": language, "items": items})


def _own_faults(episode: Episode, payload: dict[str, Any]) -> Iterator[Fault]:
    if len({person.name for person in episode.written.cast}) < 2:
        yield Fault("cast", "—")
    if [(turn["skill"], turn["type"]) for turn in episode.items] != _asked(payload):
        yield Fault("turn_set", ", ".join(f"{skill} ({kind})" for skill, kind in _asked(payload)))
    for turn in episode.items:
        if type_rules(turn["type"]).has_own_options and len(turn["options"]) != OPTION_COUNT:
            yield Fault("option_count", str(OPTION_COUNT), turn["turn"])


def check(job: Job, episode: Episode, payload: dict[str, Any]) -> list[Fault]:
    return reply_faults(job, episode, own=_own_faults(episode, payload))


def _admit(writer: Writer, episode: Episode) -> list[Fault]:
    candidate = writer.candidate(Fate.ACCEPTED, episode.content, cast=cast_of(episode.written), **episode.notes)
    return add_to_bank(writer, episode, candidate)


def write_episode(unit: Unit) -> None:
    writer = ScreenedWriter(CellGoal(unit))
    replies = writer.write(
        WrittenEpisode,
        prompt_values(unit.payload, writer.prompt.language),
        parse=lambda written: parse(written, writer.prompt.language, unit.payload),
        check=lambda episode: check(unit.job, episode, unit.payload),
        admit=lambda episode: _admit(writer, episode),
    )
    writer.reject_unless_admitted(replies)
