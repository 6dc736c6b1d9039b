from sombench_core.errors import Refusal
from sombench_site.management.commands import serve
from sombench_site.operations.demo.seeding import PEOPLE, new_passwords, seed


class Command(serve.Command):
    help = "Serve a sample project from a data folder of its own, and print a login for each role."

    def prepare(self) -> list[str]:
        try:
            seed()
        except Refusal as refusal:
            # What someone did in an earlier version's demo may stand in the way. Their work still opens.
            self.warn(f"Part of the sample wasn't added, and is tried again at the next start. {refusal}")
        logins = [f"  {name:<13}{password:<14}{', '.join(PEOPLE[name])}" for name, password in new_passwords().items()]
        return [
            "",
            f"  {'user':<13}{'password':<14}role",
            *logins,
            "",
            "A model wrote the items, with a few flaws planted. Scripts made the reviews. No model has been scored.",
            "Your work is kept. The passwords are new at each start.",
        ]
