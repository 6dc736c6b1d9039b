from django.apps import AppConfig


class GatewayConfig(AppConfig):
    name = "gateway"

    def ready(self) -> None:
        from gateway import api_keys  # it needs the models

        api_keys.note_start_up()
