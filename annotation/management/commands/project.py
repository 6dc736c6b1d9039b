from typing import Any

from django.core.management.base import CommandParser

from accounts.enums import Language
from accounts.models import Project
from annotation.enums import ShippedTaxonomy
from annotation.projects import create_project
from sombench_core import commands


class Command(commands.Command):
    help = "Create a project, or list them."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = self.subcommand(actions, "create", "a new project with a shipped taxonomy")
        create.add_argument("slug", metavar="SLUG")
        create.add_argument("--name", default="", help="shown on its pages (default: the slug)")
        create.add_argument("--language", choices=Language.values, default=Language.ZH.value)
        create.add_argument("--taxonomy", choices=ShippedTaxonomy.values, default=ShippedTaxonomy.DEFAULT.value)
        self.subcommand(actions, "list", "the site's projects")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "list":
            slugs = list(Project.objects.order_by("slug").values_list("slug", flat=True))
            self.result({"projects": slugs}, "\n".join(slugs))
            return
        project = create_project(
            actor=None, **{name: options[name] for name in ("slug", "name", "language", "taxonomy")}
        )
        self.result({"slug": project.slug}, f"Created {project.slug}.")
        self.warn(f"Give it a lead: sombench user add NAME --project {project.slug} --role lead")
