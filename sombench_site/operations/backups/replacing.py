"""Which file a new backup may replace: only an earlier backup of this site, and none that holds more than it."""

from datetime import datetime
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Min
from django.utils import timezone

from accounts.models import AuditEvent
from sombench_core.errors import Conflict
from sombench_core.triggers import AppendOnly
from sombench_site.operations.backups.archive import Manifest, peek


def check_target(target: Path) -> None:
    if not target.parent.is_dir():
        raise Conflict(f"There is no folder {target.parent}.")
    if target.exists() and not (target.is_file() and (not target.stat().st_size or peek(target))):
        raise Conflict(f"{target} exists, and isn't a backup that this version can read. Choose another name.")


def _has_lost_rows(earlier: Manifest, new: Manifest) -> bool:
    """Append-only tables never shrink, so fewer rows mean another database or an older state of this one."""
    growing = {model._meta.db_table for model in apps.get_models() if issubclass(model, AppendOnly)}
    return any(
        name not in new.tables or new.tables[name].rows < earlier.tables[name].rows
        for name in growing.intersection(earlier.tables)
    )


def _restored_since(moment: datetime) -> bool:
    """A restore makes the tables anew, so only a restored site has a history that is older than its tables."""
    made = MigrationRecorder(connection).migration_qs.aggregate(first=Min("applied"))["first"]
    return made > moment and AuditEvent.objects.filter(at__lt=made).exists()


def make_way(target: Path, new: Manifest) -> Path | None:
    """Refuses to lose what `target` holds. Returns its new name, if it had to be set aside."""
    found = peek(target) if target.exists() else None
    if found is None or found.manifest.is_empty:
        return None
    if found.secret_key.strip() != (settings.HOME / "secret_key").read_bytes().strip():
        reason = "it is another site's backup"
    elif not _has_lost_rows(found.manifest, new):
        return None
    elif _restored_since(found.manifest.created_at):
        # Someone chose to go back. Their nightly backups must go on, and this file has the only copy of the later work.
        written = timezone.localtime(found.manifest.created_at)
        return target.rename(target.with_stem(f"{target.stem}-before-restore-{written:%Y-%m-%d-%H%M%S}"))
    else:
        reason = "it holds work that this site doesn't"
    raise Conflict(
        f"{target} ({found.manifest.summary}) wasn't replaced, because {reason}. "
        f"Is {settings.HOME} the data folder that you mean? If so, choose another name."
    )
