"""Checking, as a freeze commits, that what it read hasn't changed.

Work on other items goes on meanwhile and doesn't stop it: the funnel and the agreement are those of `frozen_at`.
"""

from collections.abc import Container
from typing import Any

from django.db.models import TextField
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from accounts.models import Project
from accounts.projects import review_settings
from annotation.enums import Status
from annotation.filters import ItemFilter
from annotation.models import Family
from annotation.taxonomy.tree import taxonomy_records
from releases.errata.entries import earlier_errata_notes
from releases.freezing.episodes import are_whole
from releases.freezing.flagged import flags_on
from releases.freezing.splitting import Splitter
from review.models import Voiding
from sombench_core.db import lock_rows
from sombench_core.errors import Conflict


class Recheck:
    """Create it before the items are selected, so that it misses no change."""

    def __init__(self, project: Project, wanted: ItemFilter) -> None:
        self.project, self.wanted = project, wanted
        self.voidings, self.taxonomy, self.items = self._voidings(), taxonomy_records(project), self._items()

    def _voidings(self) -> int:
        return Voiding.objects.filter(member__project=self.project).count()

    def _items(self) -> dict[str, int]:
        """By verified revision, a hash of the two things in its record that can change in place."""
        verified = self.wanted.apply(self.project.items.filter(status=Status.VERIFIED))
        rows = verified.values_list("current_id", "family_id", Cast("meta", TextField()))
        return {row[0]: hash(row) for row in rows.iterator()}

    def _change(self, manifest: dict[str, Any], revision_ids: list[str], allowed_flags: Container[str] | None) -> str:
        project = Project.objects.get(pk=self.project.pk)
        if self._voidings() != self.voidings:
            return _("Someone’s work was voided.")
        items = self._items()
        # An item that was verified just after `__init__` isn't in `self.items`.
        if any(each not in items or items[each] != self.items.get(each, items[each]) for each in revision_ids):
            return _("One of its items was changed, or is no longer verified.")
        if not are_whole(project, revision_ids):
            return _("One of its episodes gained a turn.")
        if allowed_flags is not None and any(pk not in allowed_flags for pk in flags_on(project, revision_ids)):
            return _("One of its items was flagged.")
        if earlier_errata_notes(project, revision_ids) != manifest["earlier_errata"]:
            return _("A dispute was ruled on.")
        if taxonomy_records(project) != self.taxonomy:
            return _("The taxonomy was changed.")
        stated = (manifest["project"]["name"], manifest["project"]["language"], manifest["settings"])
        if (project.name, project.language, review_settings(project)) != stated:
            return _("The project’s settings were changed.")
        tuned_on = Splitter(project, 0).dev_before.difference(manifest["splits"]["dev_families"])
        families = project.items.values_list("current_id", "family_id")
        if tuned_on and {each for each, family in families if family in tuned_on}.intersection(revision_ids):
            return _("Another release put one of its test families in a dev split.")
        return ""

    def confirm(self, manifest: dict[str, Any], revision_ids: list[str], allowed_flags: Container[str] | None) -> None:
        """Call in the transaction that stores the release. It takes the locks that each of these changes needs."""
        lock_rows(Project, self.project.pk)
        lock_rows(Family, *Family.objects.filter(project=self.project).values_list("pk", flat=True))
        if change := self._change(manifest, revision_ids, allowed_flags):
            message = _(
                "Nothing was frozen, because something changed while the files were being written. %(change)s "
                "Look at the preview, then freeze again."
            )
            raise Conflict(message % {"change": change})
