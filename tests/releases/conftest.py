import pytest

from releases.exporting import export_folder, find_release


@pytest.fixture
def export(cast, tmp_path):
    def run(version="1.0", name="out"):
        export_folder(release=find_release(cast.project, version), viewer=None, target=tmp_path / name)
        return tmp_path / name

    return run
