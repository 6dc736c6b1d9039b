from sombench_site.management.commands import serve
from sombench_site.operations.demo.seeding import PEOPLE, new_passwords, seed


class Command(serve.Command):
    help = "Serve a sample project from a data folder of its own, and print a login for each role."

    def prepare(self) -> list[str]:
        seed()
        logins = [f"  {name:<13}{password:<14}{', '.join(PEOPLE[name])}" for name, password in new_passwords().items()]
        return [
            "",
            f"  {'user':<13}{'password':<14}role",
            *logins,
            "",
            "Your work is kept. The passwords are new at each start.",
        ]
