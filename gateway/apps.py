from django.apps import AppConfig

from gateway import keys


class GatewayConfig(AppConfig):
    name = "gateway"

    def ready(self) -> None:
        keys.note_start_up()
