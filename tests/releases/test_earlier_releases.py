"""Releases that version 0.1.0 froze, in a site of today."""

import zipfile

import pytest

from tests.compatibility.sample_site import FIXTURES
from tests.releases.freezing.test_freeze import contents

pytestmark = pytest.mark.slow


def test_a_release_is_exported_byte_for_byte_as_it_was(site, tmp_path):
    site.run("restore", FIXTURES / "jobs-0.1.0.zip")
    site.run("release", "export", "som", "1.0", tmp_path / "now")
    with zipfile.ZipFile(FIXTURES / "release-0.1.0.zip") as then:
        then.extractall(tmp_path / "then")
    assert contents(tmp_path / "now") == contents(tmp_path / "then") != {}


def test_the_upgrade_notes_which_errata_have_numbers_and_the_outcomes_give_the_rule(site):
    site.run("restore", FIXTURES / "backup-0.1.0.zip")
    until, numbers, english = site.python(
        "import json\n"
        "from releases.errata.entries import errata_of\n"
        "from releases.models import Release\n"
        "from releases.methods import methods_of\n"
        "release = Release.objects.get()\n"
        "numbers = [each['number'] for each in errata_of(release)]\n"
        "print(json.dumps([release.exact_errata_until, numbers, methods_of(release)['en']]))"
    )
    assert (until, numbers) == (1, [1])
    assert "at least one blind answer matched the key" in english
