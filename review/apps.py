from django.apps import AppConfig
from django.db.models.signals import post_migrate


class ReviewConfig(AppConfig):
    name = "review"

    def ready(self) -> None:
        from review.rounds.tallies import fill_missing

        post_migrate.connect(fill_missing, sender=self)
