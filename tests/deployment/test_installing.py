"""What a user installs, in an environment of its own with nothing of this one's."""

import subprocess
import sys

import httpx
import pytest

from tests.browser.steps import zh
from tests.compatibility.sample_site import ROOT, log_in

UV = ROOT / ".uv" / "bin" / "uv"


def run(*command):
    subprocess.run(command, check=True)


def from_a_wheel(folder, python):
    """By way of the source archive, and with the newest dependencies that fit."""
    run(UV, "build", "--quiet", "--python", python, "--out-dir", folder / "dist", ROOT)
    run(UV, "pip", "install", "--quiet", "--python", python, *folder.glob("dist/*.whl"))


def from_the_last_commit(folder, python):
    run(python, "-m", "ensurepip")
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", f"git+{ROOT.as_uri()}")


@pytest.mark.parametrize("install", [from_a_wheel, from_the_last_commit])
def test_it_runs_the_demo_from_another_folder(bare_site, tmp_path, monkeypatch, install):
    monkeypatch.chdir(tmp_path)
    run(sys.executable, "-m", "venv", "--without-pip", "environment")
    programs = tmp_path / "environment" / "bin"
    install(tmp_path, programs / "python")
    bare_site.command = lambda *arguments: [programs / "sombench", *map(str, arguments)]
    bare_site.environment.pop("PYTHONPATH", None)

    bare_site.serve("demo")
    password = next(line.split()[1] for line in bare_site.server.stdout if line.startswith("  lead "))
    with httpx.Client(base_url=bare_site.url, trust_env=False, timeout=60) as browser:
        assert log_in(browser, "lead", password).status_code == 302
        assert zh("Log out") in browser.get("/p/demo").text
        assert browser.get("/static/js/page.js").status_code == 200

    bare_site.environment |= {"SOMBENCH_HOME": str(bare_site.home / "demo"), "DATABASE_URL": ""}
    bare_site.run("release", "freeze", "demo", "1.0")
    bare_site.run("release", "export", "demo", "1.0", "release")
    bare_site.run("verify", "release")
    bare_site.run("export", "demo", "--format", "xlsx", "--out", "bank.xlsx")
    assert bare_site.json("backup", "demo.zip")["releases"] == 2
    assert "Running: 1." in bare_site.run("doctor").stdout
