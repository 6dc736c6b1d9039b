"""The seeded choices that keep stories varied and keys balanced."""

import hashlib
import random
from collections.abc import Sequence
from typing import TypeVar

from django.utils.crypto import salted_hmac

from generation.prompts import shipped

T = TypeVar("T")


def derive_seed(seed: int, *parts: object) -> int:
    """A seed of its own for one part of a job, small enough for any server."""
    return int.from_bytes(hashlib.sha256(repr((seed, *parts)).encode()).digest()[:4]) >> 1


def secret_seed(seed: int, *parts: object) -> int:
    """For choices that fix a key. A lead who reviews knows the job's seed, and must not be able to work these out."""
    return int.from_bytes(salted_hmac("generation", repr((seed, *parts)), algorithm="sha256").digest()[:4]) >> 1


def even_sample(values: Sequence[T], count: int, seed: int) -> list[T]:
    """`count` of the values in a random order, each as often as any other, give or take one."""
    rng = random.Random(seed)
    shuffled = rng.sample(list(values), len(values))
    return rng.sample([shuffled[index % len(shuffled)] for index in range(count)], count)


def story_settings(language: str, count: int, seed: int) -> list[str]:
    return even_sample(shipped(language)["seeds"]["settings"], count, seed)
