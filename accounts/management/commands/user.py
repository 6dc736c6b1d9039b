from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.db import transaction
from django.urls import reverse

from accounts import team, tokens, users
from accounts.access import project_named, user_named
from accounts.enums import Role
from accounts.models import User
from sombench_core import commands
from sombench_core.text import is_storable


class Command(commands.Command):
    help = "Add a user, give one roles, or make a password link or an API token."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = self.subcommand(actions, "add", "add a user, and print a one-time link to set a password")
        add.add_argument("--admin", action="store_true", help="a site admin, who can create projects")
        add.add_argument("--scripted", action="store_true", help="an account that is no person")
        join = self.subcommand(actions, "join", "give an existing user roles in a project")
        for command, required in ((add, False), (join, True)):
            command.add_argument("--project", metavar="SLUG", required=required)
            command.add_argument("--role", action="append", choices=Role.values, required=required, help="may repeat")
        reset = self.subcommand(actions, "reset", "print a new one-time link to set a password")
        token = self.subcommand(actions, "token", "print a new API token")
        revoke = self.subcommand(actions, "revoke", "revoke all of a user's API tokens")
        for command in (add, join, reset, token, revoke):
            command.add_argument("name", metavar="NAME")

    def handle(self, *args: Any, action: str, name: str, **options: Any) -> None:
        if action == "add":
            self.print_link(self.add(name, options))
            return
        user = user_named(name)
        if action == "join":
            member = team.add_member(
                project=project_named(options["project"]), user=user, roles=options["role"], actor=None
            )
            self.result({"user": user.username, "roles": member.roles}, f"{user.username}: {', '.join(member.roles)}")
        elif action == "reset":
            self.print_link(user)
        elif action == "token":
            token = tokens.make_token(user=user, actor=None)
            self.result({"user": user.username, "token": token}, token)
        else:
            count = tokens.revoke_tokens(user=user, actor=None)
            self.result({"user": user.username, "revoked": count}, f"Tokens revoked: {count}")

    @transaction.atomic
    def add(self, name: str, options: dict[str, Any]) -> User:
        if bool(options["project"]) != bool(options["role"]):
            raise CommandError("--project and --role go together.")
        if is_storable(name) and User.objects.filter(username=name).exists():
            raise CommandError(f'"{name}" exists. For more roles: sombench user join {name} --project SLUG --role ROLE')
        user = users.new_user(name=name, admin=options["admin"], scripted=options["scripted"])
        users.save_user(user, actor=None)
        if options["project"]:
            team.add_member(project=project_named(options["project"]), user=user, roles=options["role"], actor=None)
        return user

    def print_link(self, user: User) -> None:
        link = settings.SITE_URL + reverse("set-password", args=[users.make_password_link(user=user, actor=None)])
        self.result({"user": user.username, "link": link}, link)
