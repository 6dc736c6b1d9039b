from typing import Any

from django.core.management.base import CommandParser

from releases.signing.site_key import public_key
from sombench_core import commands


class Command(commands.Command):
    help = "Print the public key that this site's releases, receipts and runs are signed with."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        commands.add_json_flag(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        key = public_key()
        self.result({"algorithm": "Ed25519", "public_key": key}, key)
