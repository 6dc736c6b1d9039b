"""The base of every `sombench` command: results on standard output, a message and no traceback on failure."""

from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import NotSupportedError, OperationalError
from django.utils import translation

from sombench_core.errors import Refusal
from sombench_core.migrating import migrate
from sombench_core.outages import disk_is_full
from sombench_core.partial_files import remove_abandoned_files
from sombench_core.text import to_json

_DISK_FULL = "The disk is full. Make room, in the data folder or wherever this was to be written, and try again."
_DJANGO_FLAGS = {"--version", "--verbosity", "--settings", "--pythonpath", "--no-color", "--force-color", "--traceback"}


def add_json_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def add_as_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--as", dest="as_user", metavar="USER", help='the lead who does this and sees the keys (default: "operator")'
    )


class Command(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = _DJANGO_FLAGS
    needs_database = True

    def subcommand(self, actions: Any, name: str, description: str) -> CommandParser:
        parser = actions.add_parser(name, help=description, description=description)
        add_json_flag(parser)
        return parser

    def execute(self, *args: Any, **options: Any) -> Any:
        self.as_json = options.get("json", False)
        try:
            with translation.override("en"):
                remove_abandoned_files()
                if self.needs_database:
                    migrate()
                return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from refusal
        except (OperationalError, NotSupportedError) as error:
            if disk_is_full(error):
                raise CommandError(_DISK_FULL) from error
            raise CommandError(f"The database can't be used: {error}") from error
        except BrokenPipeError:
            raise SystemExit(1) from None
        except OSError as error:
            if disk_is_full(error):
                raise CommandError(_DISK_FULL) from error
            raise CommandError(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from error

    def result(self, data: dict[str, Any], text: str) -> None:
        self.stdout.write(to_json(data) if self.as_json else text)

    def warn(self, message: str) -> None:
        self.stderr.write(message, style_func=self.style.WARNING)
