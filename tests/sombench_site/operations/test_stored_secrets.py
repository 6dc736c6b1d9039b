import zipfile

import pytest

from tests.gateway.harness import KEY
from tests.support.model_server import ModelServer
from tests.support.site import Site


@pytest.mark.slow
def test_a_stored_key_goes_with_a_backup_into_another_folder(site, tmp_path):
    backup = tmp_path / "site.zip"
    with ModelServer(lambda body: "好。") as model, Site(tmp_path / "new") as new:
        site.python(
            "from annotation.projects import create_project\n"
            "from gateway.endpoints import add_endpoint\n"
            "create_project(slug='som', actor=None)\n"
            f"print(add_endpoint(name='m', base_url={model.url!r}, model='m', api_key={KEY!r}, actor=None).pk)"
        )
        site.run("backup", backup)
        new.run("restore", backup)
        new.run("endpoint", "test", "m")
    assert model.headers[0]["authorization"] == f"Bearer {KEY}"
    with zipfile.ZipFile(backup) as archive:
        assert [name for name in archive.namelist() if KEY.encode() in archive.read(name)] == []
    assert (new.home / "encryption_key").stat().st_mode & 0o077 == 0
