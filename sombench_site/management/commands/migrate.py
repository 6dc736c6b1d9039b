from contextlib import nullcontext
from typing import Any

from django.core.management.base import CommandError

from sombench_core import migrating
from sombench_core.errors import Refusal


class Command(migrating.Migrate):
    """Django's own, with the lock, the copy and the transaction that every other way to an upgrade has."""

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            with migrating.migration_lock():
                status = migrating.migration_status()
                only_looks = options["plan"] or options["check_unapplied"]
                changes = (status.pending or options["app_label"]) and not only_looks
                with migrating.upgrading(status.applied) if changes else nullcontext():
                    super().handle(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from refusal
