import io
import json

import pytest
from django.core.management import CommandError, call_command

from releases.access import find_release
from releases.exporting import export_folder
from releases.models import Release


@pytest.fixture
def export(cast, tmp_path):
    def run(version="1.0", name="out"):
        export_folder(release=find_release(cast.project, version), viewer=None, target=tmp_path / name)
        return tmp_path / name

    return run


def printed(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=io.StringIO())
    return out.getvalue()


def refusal(*arguments):
    with pytest.raises(CommandError) as refused:
        printed(*arguments)
    return str(refused.value)


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def was_in_dev(item):
    """A dev split is drawn by random ids, but a family that an earlier release put there stays."""
    manifest = {"splits": {"dev_families": [item.family_id]}}
    Release.objects.create(id="re_tuning", project=item.project, version="0.1", manifest=manifest)
