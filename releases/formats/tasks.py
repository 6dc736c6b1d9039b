"""Turning a module of `shipped/` into the task file that a release holds."""

import re
from importlib.resources import files

_READER_IMPORT = re.compile(r"^from sombench_core\.reading\.(\w+) import .*\n", re.M)


def task_source(name: str) -> bytes:
    """One file that runs without sombench: each module of the reply reader is pasted in at its first import."""
    included: set[str] = set()

    def source_of(found: re.Match[str]) -> str:
        if found[1] in included:
            return ""
        included.add(found[1])
        source = (files("sombench_core.reading") / f"{found[1]}.py").read_text("utf-8")
        return f"{_READER_IMPORT.sub(source_of, source)}\n\n"

    return _READER_IMPORT.sub(source_of, (files("releases.formats.shipped") / name).read_text("utf-8")).encode()
