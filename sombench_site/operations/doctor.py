"""Checking a site's health. Nothing here migrates, and no model is called unless that is asked for."""

import os
import shlex
import shutil
import socket
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Literal, NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from django.conf import settings
from django.db import DatabaseError, NotSupportedError, connection
from django.utils import timezone

from accounts import encryption
from accounts.models import DigestAddress
from gateway.connection_check import try_endpoint
from gateway.endpoints import LOOPBACK_HOSTS, key_is_missing, offered
from gateway.models import Endpoint
from jobs.enums import JobState
from jobs.models import Job, Worker
from releases.models import Release
from sombench_core import migrating
from sombench_core.db import query
from sombench_core.errors import Refusal
from sombench_core.triggers import missing_guards
from sombench_site.operations.backups.stored_releases import damaged_releases

_PATIENCE_SECONDS = 5
_LITTLE_ROOM = 1 << 30
_SECRET_FILES = ("secret_key", "signing_key", "encryption_key", ".env", "sombench.sqlite3", "backups")


class HealthCheck(NamedTuple):
    status: Literal["ok", "warning", "fault", "skipped"]
    detail: str
    advice: str = ""


def _folder() -> HealthCheck:
    home, free = settings.HOME, shutil.disk_usage(settings.HOME).free
    paths = [path for path in (home, *(home / name for name in _SECRET_FILES)) if path.exists()]
    shared = [path for path in paths if os.name != "nt" and path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)]
    if shared:
        detail = f"Its mode lets other users in: {', '.join(path.name for path in shared)}."
        advice = f"Run: {shlex.join(['chmod', 'go-rwx', *map(str, shared)])}"
        # A secret is out only if both it and the folder are open.
        return HealthCheck("fault" if home in shared and len(shared) > 1 else "warning", detail, advice)
    if free < _LITTLE_ROOM:
        return HealthCheck("warning", f"{home} has only {free >> 20} MB free.", "Make room on its disk.")
    return HealthCheck("ok", f"{home}, private, {free >> 30} GB free.")


def _database() -> HealthCheck:
    try:
        if connection.vendor == "postgresql":
            connection.settings_dict["OPTIONS"].setdefault("connect_timeout", _PATIENCE_SECONDS)
            [(version,)], [(encoding,)] = query("SHOW server_version", {}), query("SHOW server_encoding", {})
            if encoding != "UTF8":
                return HealthCheck("fault", f"Its encoding is {encoding}.", "Create it with: createdb -E UTF8")
            return HealthCheck("ok", f"PostgreSQL {version}, database {connection.settings_dict['NAME']}.")
        [(verdict,)] = query("PRAGMA quick_check(1)", {})
    except NotSupportedError as error:
        advice = "Upgrade it. SQLite comes with Python, so install SoMBench with a newer Python, such as uv's."
        return HealthCheck("fault", str(error), advice if connection.vendor == "sqlite" else "Upgrade it.")
    except DatabaseError as error:
        advice = "Is PostgreSQL running? Check the host, name, user and password in DATABASE_URL."
        if connection.vendor == "sqlite":
            advice = "Check the file's owner and mode. If it is damaged, restore a backup into a new folder."
        return HealthCheck("fault", " ".join(str(error).split()), advice)
    if verdict != "ok":
        return HealthCheck("fault", f"The file is damaged: {verdict}", "Restore a backup into a new folder.")
    advice = "Up to 3.51.2, SQLite is reported to damage a busy file in rare cases. Keep backups, or use a newer one."
    detail = f"SQLite {sqlite3.sqlite_version}, {connection.settings_dict['NAME']}."
    return HealthCheck("ok", detail, advice if sqlite3.sqlite_version_info <= (3, 51, 2) else "")


def _migrations() -> HealthCheck:
    status = migrating.migration_status()
    if status.unknown:
        detail = f"A newer SoMBench has used this database ({migrating.names_of(status.unknown)[0]})."
        return HealthCheck("fault", detail, "Install that version, or restore a backup from before it.")
    if not status.applied:
        return HealthCheck("warning", "The database has no tables yet.", "Run: sombench serve")
    if status.pending:
        advice = "Run `sombench backup FILE`, stop every server and worker, and run `sombench serve`."
        return HealthCheck("fault", f"Not yet applied: {', '.join(migrating.names_of(status.pending))}.", advice)
    if lost := missing_guards():
        detail = f"Guards of the reviews and releases are missing: {', '.join(lost)}."
        return HealthCheck("fault", detail, "Start `sombench serve` again, which puts them back.")
    return HealthCheck("ok", f"All {len(status.applied)} are applied, and the guards are in place.")


def _broker() -> HealthCheck:
    from sombench_site.celery import app  # slow to import

    try:
        with app.connection_for_write(connect_timeout=_PATIENCE_SECONDS) as broker:
            broker.ensure_connection(max_retries=0)
            broker.default_channel.queue_declare(settings.CELERY_TASK_DEFAULT_QUEUE)
    except Exception as error:
        # Only its type: the message may quote the broker's URL, with the password.
        advice = "Is it running? Check the host, port and password in CELERY_BROKER_URL. Jobs start late without it."
        return HealthCheck("fault", f"It can't be used ({type(error).__name__}).", advice)
    return HealthCheck("ok", f"It answers ({urlsplit(settings.CELERY_BROKER_URL).scheme}).")


def _worker() -> HealthCheck:
    now = timezone.now()
    if alive := Worker.objects.filter(alive_until__gte=now).count():
        return HealthCheck("ok", f"Running: {alive}.")
    advice = "Run `sombench serve`, or `sombench worker`."
    if waiting := Job.objects.filter(state=JobState.RUNNING).exclude(attended_until__gte=now).count():
        return HealthCheck("fault", f"None is running. Jobs that wait for one: {waiting}.", advice)
    return HealthCheck("warning", "None is running, so a job started in the browser would wait.", advice)


def _releases() -> HealthCheck:
    releases = list(Release.objects.select_related("project"))
    if damaged := damaged_releases(releases):
        advice = "Do all machines share one data folder? If so, take these releases' folders from a backup."
        return HealthCheck("fault", f"Missing or damaged: {', '.join(damaged)}.", advice)
    # Never removed unasked: the folder may also serve another database, whose releases these are.
    stored = {path.name for path in settings.HOME.glob("releases/re_*")}
    if unused := sorted(stored - {release.pk for release in releases}):
        detail = f"No release uses these folders in {settings.HOME / 'releases'}: {', '.join(unused)}."
        advice = "They hold keys. Delete them, unless a freeze is running or they belong to another database."
        return HealthCheck("warning", detail, advice)
    return HealthCheck("ok", f"Stored and whole: {len(releases)}.")


def _undecryptable(what: str, remedy: str) -> HealthCheck:
    file = encryption.key_file()
    fault = "can't be read, or isn't the one that encrypted it" if file.exists() else "is missing"
    advice = f"Put back that file from a backup (files/encryption_key), or {remedy}."
    return HealthCheck("fault", f"{what} can't be decrypted: {file} {fault}.", advice)


def _endpoint(endpoint: Endpoint, *, call: bool) -> HealthCheck:
    address = urlsplit(endpoint.base_url)
    if key_is_missing(endpoint):
        if endpoint.encrypted_key:
            return _undecryptable("Its stored API key", "paste the key into the endpoint's form again")
        advice = f"Set it in the environment, or in {settings.HOME / '.env'}."
        return HealthCheck("fault", f"{endpoint.api_key_env} is not set.", advice)
    advice = f"Is its server running? To correct it: sombench endpoint set {endpoint.name} --help"
    if call:
        try:
            result = try_endpoint(endpoint=endpoint)
        except Refusal as busy:
            return HealthCheck("warning", str(busy))
        return HealthCheck("ok", result.summary) if result.ok else HealthCheck("fault", result.summary, advice)
    host, port = address.hostname or "", address.port or (443 if address.scheme == "https" else 80)
    direct = host in LOOPBACK_HOSTS or proxy_bypass(host)
    if not direct and getproxies().keys() & {address.scheme, "all"}:
        return HealthCheck("skipped", "It may lie behind this machine's proxy.", "Try it with --call-endpoints.")
    try:
        socket.create_connection((host, port), _PATIENCE_SECONDS).close()
    except (OSError, UnicodeError) as error:
        return HealthCheck("fault", f"{host}, port {port}, can't be reached: {error}.", advice)
    return HealthCheck("ok", f"{host}, port {port}, takes connections. The model wasn't called.")


def _endpoints(*, call: bool) -> dict[str, HealthCheck]:
    endpoints = {f"endpoint {each.name}": each for each in offered()}
    if not endpoints:
        return {"endpoints": HealthCheck("ok", "There is none. Only generation and evaluation need one.")}
    if call:
        return {name: _endpoint(each, call=True) for name, each in endpoints.items()}
    with ThreadPoolExecutor(8) as pool:
        return dict(zip(endpoints, pool.map(partial(_endpoint, call=False), endpoints.values()), strict=True))


def _digest() -> dict[str, HealthCheck]:
    """Nothing, on a site that sends none."""
    addresses = list(DigestAddress.objects.all())
    if any(encryption.decrypt(each.encrypted) is None for each in addresses):
        return {"digest": _undecryptable("An address", "remove the address and add it again")}
    if failed := [str(each) for each in addresses if each.failure]:
        advice = f"The reason is at {settings.SITE_URL}/site/digest"
        return {"digest": HealthCheck("warning", f"The last message failed: {', '.join(failed)}.", advice)}
    return {"digest": HealthCheck("ok", f"Addresses: {len(addresses)}. None was called.")} if addresses else {}


def run_checks(*, call_endpoints: bool) -> dict[str, HealthCheck]:
    """By the name of what was checked."""
    checks = {"folder": _folder(), "database": _database()}
    has_database = checks["database"].status == "ok"
    checks["migrations"] = _migrations() if has_database else HealthCheck("skipped", "They need the database.")
    checks["broker"] = _broker()
    if checks["migrations"].status != "ok":
        skipped = HealthCheck("skipped", "This needs a database that is up to date.")
        return checks | dict.fromkeys(("worker", "releases", "endpoints"), skipped)
    return checks | {"worker": _worker(), "releases": _releases(), **_endpoints(call=call_endpoints), **_digest()}
