"""The seeded choices that keep stories varied and keys balanced."""

import hashlib
import random
from collections.abc import Sequence
from typing import TypeVar

from django.utils.crypto import salted_hmac

from generation.checks import LENGTH_BANDS
from generation.prompts import shipped

T = TypeVar("T")
# Each key comes six times in the six, and one story's keys can't be worked out from each other.
JUDGMENT_PATTERNS = ["ABC", "AAB", "BBC", "ACC", "ABC", "ABC"]


def derive(seed: int, *parts: object) -> int:
    """A seed of its own for one part of a job, small enough for any server."""
    return int.from_bytes(hashlib.sha256(repr((seed, *parts)).encode()).digest()[:4]) >> 1


def derive_secretly(seed: int, *parts: object) -> int:
    """For choices that fix a key. A lead who reviews knows the job's seed, and must not be able to work these out."""
    return int.from_bytes(salted_hmac("generation", repr((seed, *parts)), algorithm="sha256").digest()[:4]) >> 1


def dealt(values: Sequence[T], count: int, seed: int) -> list[T]:
    """`count` of the values in a random order, each as often as any other, give or take one."""
    chance = random.Random(seed)
    deck = chance.sample(list(values), len(values))
    return chance.sample([deck[index % len(deck)] for index in range(count)], count)


def settings_for(language: str, count: int, seed: int) -> list[str]:
    return dealt(shipped(language)["seeds"]["settings"], count, seed)


def names_for(language: str, seed: int) -> str:
    data, chance = shipped(language), random.Random(seed)
    pairs = zip(
        chance.sample(data["seeds"]["family_names"], 4), chance.sample(data["seeds"]["given_names"], 4), strict=True
    )
    return data["words"]["separator"].join(
        data["seeds"]["name_form"].format(family=family, given=given) for family, given in pairs
    )


def length_in_words(language: str, length: str) -> str:
    low, high = LENGTH_BANDS[language][length]
    return shipped(language)["words"]["length"].format(low=low, high=high, middle=(low + high) // 20 * 10)
