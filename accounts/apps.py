from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate


class AccountsConfig(AppConfig):
    name = "accounts"

    def ready(self) -> None:
        from sombench_core.triggers import drop_guards, install_guards

        # Django sends these once for each app with tables; the lowest app listens on behalf of all.
        pre_migrate.connect(drop_guards, sender=self)
        post_migrate.connect(install_guards, sender=self)
