import os
import sys
import sysconfig
import zipfile
from pathlib import Path

import httpx
import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def files_to_ship():
    """All that is in a package or among the assets, by its name in the wheel."""
    packages = [each.parent for each in ROOT.glob("*/__init__.py") if each.parent.name not in ("tests", "benchmarks")]
    assets = [ROOT / name for name in ("locale", "static", "templates")]
    return {
        ("sombench_site/" if folder in assets else "") + path.relative_to(ROOT).as_posix()
        for folder in packages + assets
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }


@pytest.mark.slow
def test_the_wheel_runs_the_demo_with_no_checkout_in_reach(bare_site, tmp_path, monkeypatch):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path / "installed")
    assert files_to_ship() - set(zipfile.ZipFile(wheel).namelist()) == set()
    # -S skips the .pth file through which the development environment finds the checkout.
    bare_site.command = lambda *arguments: [sys.executable, "-S", "-m", "sombench_site", *map(str, arguments)]
    bare_site.environment["PYTHONPATH"] = os.pathsep.join([str(tmp_path / "installed"), sysconfig.get_path("purelib")])
    monkeypatch.chdir(tmp_path)
    bare_site.serve("demo")
    with httpx.Client(base_url=bare_site.url, trust_env=False, timeout=60) as client:
        assert "项目负责人" in client.get("/login", headers={"Accept-Language": "zh-CN"}).text
        assert client.get("/static/js/page.js").status_code == 200
