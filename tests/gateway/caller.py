"""A process that calls an endpoint from several threads until it is killed: `caller NAME THREADS`."""

import os
import sys
import threading

import django


def main(name, threads):
    os.environ["DJANGO_SETTINGS_MODULE"] = "sombench_site.settings"
    django.setup()
    from gateway import calls, endpoints, slot_leases

    slot_leases.LEASE_SECONDS, slot_leases.TURN_SECONDS = 3, 0.2
    endpoint = endpoints.endpoint_named("shared")

    def call():
        while True:
            calls.ask(endpoint=endpoint, unit=None, step="call", messages=[{"role": "user", "content": name}])

    for _ in range(int(threads)):
        threading.Thread(target=call).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
