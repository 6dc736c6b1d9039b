"""Freezing: write every file, check that the bank still agrees with them, and only then record the release."""

import re
import shutil
from collections.abc import Callable, Mapping
from importlib.metadata import version as installed_version
from pathlib import Path
from typing import Any

from django.db import IntegrityError, OperationalError, transaction
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action
from accounts.models import Project, User
from accounts.projects import review_settings
from annotation.enums import Via
from annotation.filters import ItemFilter
from annotation.keys import reveal_matches
from releases.errata.entries import earlier_errata_notes
from releases.folders import file_entry, listing
from releases.formats.writer import FormatWriter
from releases.freezing.about import clean_about
from releases.freezing.episodes import HeldBack
from releases.freezing.rechecking import Recheck
from releases.freezing.selection import Selection, fingerprint, release_rows, select
from releases.freezing.splitting import Splitter
from releases.layout import FORMAT, FORMAT_VERSION, ITEMS, MANIFEST, REVIEWS, TAXONOMY, Counts
from releases.models import Release, ReleaseItem
from releases.signing.seals import new_seal
from releases.storage import atomic_folder, folder_of
from review.figures.quality_record import quality_record
from sombench_core.db import Insert
from sombench_core.errors import Conflict, Invalid
from sombench_core.ids import new_id
from sombench_core.outages import disk_is_full
from sombench_core.text import to_json


def _version_used(version: str) -> Conflict:
    return Conflict(
        _("Version %(version)s exists, and a release never changes. Choose another.") % {"version": version}
    )


def _check_version(project: Project, version: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,38}[A-Za-z0-9])?", version):
        raise Invalid({"version": _("Use up to 40 letters, digits, dots, hyphens or underscores, such as 1.0.")})
    if project.releases.filter(version__iexact=version).exists():
        raise _version_used(version)


class NothingWhole(Conflict):
    """Carries the episodes, so that a command can name them."""

    def __init__(self, held_back: list[HeldBack]) -> None:
        super().__init__(_("No whole episode and no other item is left, and a release can't be empty."))
        self.held_back = held_back


def _check_not_empty(selection: Selection) -> None:
    if not selection.revision_ids:
        if selection.held_back:
            raise NothingWhole(selection.held_back)
        if selection.flagged["left_out"]:
            raise Conflict(_("Every verified item that matches is flagged, and a release can't be empty."))
        raise Conflict(_("No verified item matches, and a release can't be empty."))


def _record_filter(project: Project, wanted: ItemFilter, actor: User | None) -> None:
    if actor and wanted != wanted.without_keys():
        # The funnel counts every item that matches, the pending ones too.
        reveal_matches(viewer=actor, items=wanted.apply(project.items.all()), via=Via.RELEASE)


def dry_run(
    *, project: Project, version: str, wanted: ItemFilter, actor: User | None, without_flagged: bool
) -> Selection:
    """What `freeze` would take."""
    _check_version(project, version)
    selection = select(project, wanted, without_flagged=without_flagged)
    _check_not_empty(selection)
    _record_filter(project, wanted, actor)
    return selection


def freeze(
    *,
    project: Project,
    version: str,
    wanted: ItemFilter,
    actor: User | None,
    expected: str = "",
    without_flagged: bool = False,
    dev_share: float = 0,
    about: Mapping[str, Any] | None = None,
    on_held_back: Callable[[list[HeldBack]], None] | None = None,
) -> Release:
    """`expected` is a preview's `selection`: if the items or their flags are no longer those, nothing is frozen.

    `on_held_back` is told which episodes stay out, since the manifest only counts them.
    """
    about = clean_about(about or {})
    _check_version(project, version)
    project.refresh_from_db()
    recheck = Recheck(project, wanted)
    splitter, selection = Splitter(project, dev_share), select(project, wanted, without_flagged=without_flagged)
    _check_not_empty(selection)
    if expected and expected != fingerprint(selection.revision_ids, selection.flags):
        raise Conflict(_("The verified items have changed since the preview. Look at it again, then freeze."))
    _record_filter(project, wanted, actor)
    if on_held_back:
        on_held_back(selection.held_back)
    release = Release(id=new_id("re"), project=project, version=version, created_by=actor)
    with atomic_folder(folder_of(release)) as folder:
        release.manifest = _write_files(folder, release, selection, wanted, splitter, about, recheck.taxonomy)
        release.digest = file_entry(folder / MANIFEST)["sha256"]
        seal = new_seal(release, folder)
    entries = Insert([ReleaseItem(release_id=release.pk, revision_id=each) for each in selection.revision_ids])
    try:
        with transaction.atomic():
            # A plain freeze takes flagged items anyway, and its count of them is that of `frozen_at`.
            allowed_flags = selection.flags if expected or without_flagged else None
            recheck.confirm(release.manifest, selection.revision_ids, allowed_flags)
            release.save(force_insert=True)
            seal.save(force_insert=True)
            entries.run()
            audit.record(Action.FROZEN, actor=actor, project=project, target=version, digest=release.digest)
    except Conflict:
        shutil.rmtree(folder_of(release))
        raise
    except IntegrityError:
        shutil.rmtree(folder_of(release))
        raise _version_used(version) from None
    except OperationalError as error:
        # After a broken connection the files stay, because the commit may have gone through.
        if disk_is_full(error):
            shutil.rmtree(folder_of(release))
        raise
    return release


def _write_files(
    folder: Path,
    release: Release,
    selection: Selection,
    wanted: ItemFilter,
    splitter: Splitter,
    about: dict[str, Any],
    taxonomy: list[dict[str, Any]],
) -> dict[str, Any]:
    project, counts = release.project, Counts()
    # Read before the slow work, so that it describes nearly the same moment as the funnel.
    quality = quality_record(project, selection.candidate_ids)
    formats = FormatWriter(folder, taxonomy)
    with (folder / ITEMS).open("wb") as items, (folder / REVIEWS).open("wb") as reviews, formats:
        for item, reviewed in release_rows(selection):
            counts.add(item, reviewed)
            row = item | {"split": splitter.assign(item["family_id"]), "canary": project.canary}
            items.write(f"{to_json(row)}\n".encode())
            reviews.write(f"{to_json(reviewed | {'canary': project.canary})}\n".encode())
            formats.add(row, reviewed)
    (folder / TAXONOMY).write_bytes(f"{to_json(taxonomy, indent=1)}\n".encode())
    held_back = {"episodes": len(selection.held_back), "turns": selection.turns_held_back}
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "sombench": installed_version("sombench"),
        "project": {"slug": project.slug, "name": project.name, "language": project.language, "canary": project.canary},
        "version": release.version,
        "frozen_at": release.created_at.isoformat(timespec="seconds"),
        "about": about,
        "filter": wanted.given(),
        "settings": review_settings(project),
        "verified_under": counts.verified_under,
        "flag_rule": counts.flag_rule,
        **counts.as_manifest(),
        "splits": splitter.as_manifest(),
        "funnel": selection.funnel,
        "flagged": selection.flagged,
        **({"held_back": held_back} if selection.held_back else {}),
        "earlier_errata": earlier_errata_notes(project, selection.revision_ids),
        "quality": quality,
    }
    formats.finish(manifest)
    manifest["files"] = listing(folder)
    (folder / MANIFEST).write_bytes(f"{to_json(manifest, indent=2)}\n".encode())
    return manifest
