"""Giving a bank from before flags the flags that it would have by now, on an upgrade or a restore."""

from django.db import connection, transaction
from django.db.models import F

from annotation.enums import FlagKind, FlagSource
from annotation.flags.lineage import flag_variants
from annotation.flags.raising import new_flag, raise_flags
from annotation.flags.revisions import check_stored
from annotation.models import Item, UncheckedProject
from generation.models import Measurement
from sombench_core.migrating import migration_status


def _flag_suspects(project_id: int) -> None:
    suspects = Measurement.objects.filter(
        suspected_wrong_key=True,
        revision__item__project=project_id,
        revision__fingerprint=F("revision__item__current__fingerprint"),
        revision__reference=F("revision__item__current__reference"),
    )
    revision_ids = suspects.order_by("created_at").values_list("revision", flat=True)
    raise_flags([new_flag(each, FlagKind.SUSPECTED_WRONG_KEY, FlagSource.MODEL) for each in revision_ids])


def flag_unchecked_projects() -> None:
    """Runs after every `migrate`. One that stopped short of today's tables leaves the work to the next."""
    if UncheckedProject._meta.db_table not in connection.introspection.table_names():
        return
    if not UncheckedProject.objects.exists() or migration_status().pending:
        return
    with transaction.atomic():
        for project_id in UncheckedProject.objects.values_list("project", flat=True):
            item_ids = list(Item.with_set_aside.filter(project=project_id).values_list("pk", flat=True))
            check_stored(item_ids)
            flag_variants(among=item_ids)
            _flag_suspects(project_id)
        UncheckedProject.objects.all().delete()
