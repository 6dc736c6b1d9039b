"""The Chinese catalogue is complete and current, and pages use it."""

import os
import shutil
import subprocess
import sys

import polib
import pytest

from tests.support.site import missing
from tests.support.wording import PLACEHOLDER, PO, ROOT

# What `make messages` leaves out, and the catalogue itself, so that extraction starts from nothing.
NOT_SOURCE = {"tests", "benchmarks", "docs", "locale"}


@pytest.fixture(scope="module")
def catalogue():
    entries = polib.pofile(ROOT / PO)
    assert len(entries) > 0
    return entries


def sources(entries):
    return {(entry.msgctxt, entry.msgid, entry.msgid_plural) for entry in entries}


def translations(entry):
    return list(entry.msgstr_plural.values()) or [entry.msgstr]


def compiled(entries):
    return {(entry.msgctxt, entry.msgid): translations(entry) for entry in entries}


def test_every_string_is_translated(catalogue):
    assert [entry.msgid for entry in catalogue if not all(text.strip() for text in translations(entry))] == []


def test_nothing_is_fuzzy(catalogue):
    assert [entry.msgid for entry in catalogue if entry.fuzzy] == []
    assert not catalogue.metadata_is_fuzzy


def test_a_translation_has_the_placeholders_of_its_source(catalogue):
    differing = [
        (entry.msgid, text)
        for entry in catalogue
        for text in translations(entry)
        if sorted(PLACEHOLDER.findall(text)) != sorted(PLACEHOLDER.findall(entry.msgid_plural or entry.msgid))
    ]
    assert differing == []


def test_the_compiled_catalogue_equals_its_source(catalogue):
    binary = polib.mofile(ROOT / PO.with_suffix(".mo"))
    assert compiled(binary) == compiled(catalogue), "run `make messages`"
    assert binary.metadata["Plural-Forms"] == catalogue.metadata["Plural-Forms"]


def test_the_catalogue_holds_exactly_the_strings_in_the_source(catalogue, tmp_path):
    if not shutil.which("xgettext"):
        missing("GNU gettext")
    for folder in ROOT.iterdir():
        if folder.is_dir() and not folder.name.startswith(".") and folder.name not in NOT_SOURCE:
            shutil.copytree(folder, tmp_path / folder.name, ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "locale").mkdir()
    # With settings, LOCALE_PATHS could lead makemessages back to the checkout.
    environment = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    done = subprocess.run(
        [sys.executable, "-m", "django", "makemessages", "-l", "zh_Hans"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    assert sources(catalogue) == sources(polib.pofile(tmp_path / PO)), "run `make messages`, and translate what is new"


@pytest.mark.django_db
def test_the_language_switch_changes_the_words_and_the_lang_of_a_page(client):
    def login_page_in(language):
        response = client.post("/language", {"language": language, "next": "/login"}, follow=True)
        assert response.redirect_chain == [("/login", 302)]
        return response.text

    chinese = login_page_in("zh-hans")
    assert '<html lang="zh-Hans">' in chinese
    # A sentence of this catalogue: Django's own would translate "Log in" without it.
    assert "没有账号？" in chinese
    assert "No account?" not in chinese

    english = login_page_in("en")
    assert '<html lang="en">' in english
    assert "No account?" in english
    assert "没有账号？" not in english
