from django.apps import AppConfig

from gateway import api_keys


class GatewayConfig(AppConfig):
    name = "gateway"

    def ready(self) -> None:
        api_keys.note_start_up()
