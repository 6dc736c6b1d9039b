"""Turning a module of `shipped/` into the task file that a release holds."""

import re
from importlib.resources import files

_OUR_IMPORT = re.compile(r"^from (sombench_core\.reading|releases\.formats\.shipped)\.(\w+) import .*\n", re.M)


def task_source(name: str) -> bytes:
    """One file that runs without sombench: each module of ours that it needs is pasted in at its first import."""
    included: set[str] = set()

    def source_of(found: re.Match[str]) -> str:
        if found[2] in included:
            return ""
        included.add(found[2])
        source = (files(found[1]) / f"{found[2]}.py").read_text("utf-8")
        return f"{_OUR_IMPORT.sub(source_of, source)}\n\n"

    return _OUR_IMPORT.sub(source_of, (files("releases.formats.shipped") / name).read_text("utf-8")).encode()
