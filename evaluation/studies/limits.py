"""The numbers that a lead gives for a study or a link. The form and the API both check them by this table."""

from evaluation.studies.small_groups import SMALLEST_GROUP

# The least, the most and the default. One with no default may be left empty.
LIMITS: dict[str, tuple[int, int, int | None]] = {
    "sample": (1, 10**6, None),
    "seed": (0, 2**31 - 1, 0),
    "target": (1, 10**4, 2 * SMALLEST_GROUP),
    "scenarios_each": (1, 200, 10),
    "attention_checks": (0, 10, 1),
    "failures_allowed": (0, 9, 0),
    "least_seconds": (0, 3600, 0),
    "cap": (1, 10**5, 100),
    "days": (1, 365, 14),
}
