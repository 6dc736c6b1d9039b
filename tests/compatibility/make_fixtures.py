"""`make snapshots`: what this version stores, for every later version's tests to open."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

import django

FIRST_COMMIT = "61b9926"
VERSION = version("sombench")


def _write(path, data):
    path.write_text(json.dumps(data, ensure_ascii=False, indent=1, sort_keys=True) + "\n", encoding="utf-8")


def _schema_of(site):
    return json.loads(site.run("spectacular", "--format", "openapi-json").stdout)


def _zip(folder, target):
    shutil.make_archive(str(target), "zip", folder)


def _pack(site, target):
    with tarfile.open(target, "w:xz") as packed:
        packed.add(site.home, "home")


def review_work(site, fixtures, sample):
    _write(fixtures / f"backup-{VERSION}.json", sample.fill(site))
    site.run("backup", fixtures / f"backup-{VERSION}.zip")
    _write(fixtures / f"openapi-{VERSION}.json", _schema_of(site))


def model_work(site, fixtures, _sample):
    from tests.compatibility import sample_jobs

    expected = sample_jobs.fill(site)
    _write(fixtures / f"jobs-{VERSION}.json", expected)
    for name, flags in {"run": [], "run-public": ["--public"]}.items():
        site.run("run", "export", expected["runs"]["untidy"], site.home.with_name(name), *flags)
        _zip(site.home.with_name(name), fixtures / f"{name}-{VERSION}")
    site.run("release", "export", "som", "1.0", site.home.with_name("release"))
    _zip(site.home.with_name("release"), fixtures / f"release-{VERSION}")
    site.run("backup", fixtures / f"jobs-{VERSION}.zip")
    _pack(site, fixtures / f"jobs-{VERSION}.tar.xz")


def draft_repair(site, fixtures, _sample):
    from tests.compatibility import sample_repair

    _write(fixtures / f"repair-{VERSION}.json", sample_repair.fill(site))
    _pack(site, fixtures / f"repair-{VERSION}.tar.xz")


def first_version(site, fixtures, sample):
    code = site.home.with_name("code")
    code.mkdir()
    archive = subprocess.run(["git", "archive", FIRST_COMMIT], cwd=sample.ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "x"], cwd=code, input=archive.stdout, check=True)
    site.environment["PYTHONPATH"] = str(code)
    with chdir(code):
        assert site.python("import json, review; print(json.dumps(review.__file__))").startswith(str(code))
        _write(fixtures / "first-version.json", sample.fill(site))
        _write(fixtures / "openapi-first-version.json", _schema_of(site))
        site.run("release", "export", "som", "1.0", site.home.with_name("release"))
    _zip(site.home.with_name("release"), fixtures / "first-version-release")
    _pack(site, fixtures / "first-version-home.tar.xz")


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from tests.compatibility import sample_site
    from tests.support.site import Site

    makers = {
        "first-version.json": first_version,
        f"backup-{VERSION}.json": review_work,
        f"jobs-{VERSION}.json": model_work,
        f"repair-{VERSION}.json": draft_repair,
    }
    missing = [make for name, make in makers.items() if not (sample_site.FIXTURES / name).exists()]
    if not missing:
        sys.exit(f"Version {VERSION} has its fixtures, and they are never overwritten. Raise the version first.")
    for make in missing:
        with tempfile.TemporaryDirectory() as folder, Site(Path(folder, "home"), postgres="") as site:
            make(site, sample_site.FIXTURES, sample_site)


if __name__ == "__main__":
    main()
