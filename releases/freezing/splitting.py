"""Setting whole families apart as a dev split, so that nobody tunes a model on the test set."""

import hashlib
from collections import Counter
from typing import Any

from django.utils.translation import gettext as _

from accounts.models import Project
from releases.layout import DEV, TEST
from sombench_core.errors import Invalid

MOST_DEV_SHARE = 0.5


class Splitter:
    """A family that was ever in a dev split stays there: someone may have tuned on it."""

    def __init__(self, project: Project, dev_share: float) -> None:
        if not 0 <= dev_share <= MOST_DEV_SHARE:
            raise Invalid(
                {"dev_share": _("Give a number from %(least)s to %(most)s.") % {"least": 0, "most": MOST_DEV_SHARE}}
            )
        self.dev_share, self.counts = dev_share, Counter[str]()
        self.dev_families: set[str] = set()
        earlier = project.releases.values_list("manifest__splits__dev_families", flat=True)
        self.dev_before = {family_id for listed in earlier for family_id in listed or ()}

    def assign(self, family_id: str) -> str:
        """One item's split. A hash of its family's random id decides, so a larger share only adds families."""
        drawn = int.from_bytes(hashlib.sha256(family_id.encode()).digest()[:8]) / 2**64
        split = DEV if drawn < self.dev_share or family_id in self.dev_before else TEST
        self.counts[split] += 1
        if split == DEV:
            self.dev_families.add(family_id)
        return split

    def as_manifest(self) -> dict[str, Any]:
        if not self.counts[TEST]:
            raise Invalid({"dev_share": _("Every family falls in the dev split, which would leave no test.")})
        sizes = {name: self.counts[name] for name in (TEST, DEV)}
        return {**sizes, "dev_share": self.dev_share, "dev_families": sorted(self.dev_families)}
