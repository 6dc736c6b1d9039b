import os

import pytest
from django.core.exceptions import ImproperlyConfigured

from sombench_site.data_dir import load_environment

SETTINGS = "FIRST_KEY=hunter2\r\n# 模型\r\nSECOND_KEY=乙\r\n"


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_file_from_notepad_is_read(tmp_path, encoding):
    (tmp_path / ".env").write_bytes(SETTINGS.encode(encoding))
    load_environment(tmp_path)
    assert (os.environ["FIRST_KEY"], os.environ["SECOND_KEY"]) == ("hunter2", "乙")


@pytest.mark.parametrize(("encoding", "told"), [("gbk", "line 2"), ("utf-16", "UTF-16"), ("utf-16-le", "UTF-16")])
def test_another_encoding_is_refused_without_quoting_a_key(tmp_path, encoding, told):
    (tmp_path / ".env").write_bytes(SETTINGS.encode(encoding))
    with pytest.raises(ImproperlyConfigured, match=told) as refused:
        load_environment(tmp_path)
    assert "hunter2" not in str(refused.value)


@pytest.mark.slow
def test_a_command_says_so_with_no_traceback(bare_site):
    bare_site.home.mkdir()
    (bare_site.home / ".env").write_bytes(SETTINGS.encode("gbk"))
    for command in (["doctor"], ["verify", "anything"]):
        assert "Save it as UTF-8" in bare_site.run(*command, ok=False).stderr


def test_a_full_width_sign_and_an_unknown_time_zone_are_named_without_quoting_a_key(bare_site):
    bare_site.home.mkdir()
    (bare_site.home / ".env").write_bytes("# 注释：模型\nFIRST_KEY＝hunter2\nSOMBENCH_TIME_ZONE=Beijing\n".encode())
    ignored, *_, refused = told = bare_site.run("doctor", ok=False).stderr.splitlines()
    assert ignored.startswith("Line 2 of")
    assert refused.startswith("SOMBENCH_TIME_ZONE must name a time zone")
    assert "hunter2" not in "".join(told)
