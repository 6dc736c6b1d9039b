"""The task that a release ships reads replies as an evaluation does, with no sombench to import."""

import json
import subprocess
import sys

from releases.formats.tasks import task_source
from sombench_core.reading.answers import read_answer
from tests.evaluation.asking.test_reading import CASES, JUDGMENT, MULTI, OPTIONS, SINGLE

READ = """
import json, runpy, sys
task = runpy.run_path(sys.argv[1])
print(json.dumps([task["chosen"](*case) for case in json.load(sys.stdin)]))
"""


def test_the_shipped_task_reads_every_case_alike(tmp_path):
    listed = [(case["reply"], case["type"], OPTIONS[: case["options"]]) for case in CASES]
    kinds = {"single": SINGLE, "multi": MULTI, "judgment": JUDGMENT}
    cases = listed + [(reply, kind, OPTIONS) for kind in kinds for each in kinds[kind].values() for reply in each]
    (tmp_path / "task.py").write_bytes(task_source("harness_task.py"))
    # Isolated, and without site-packages.
    command = [sys.executable, "-I", "-S", "-c", READ, tmp_path / "task.py"]
    done = subprocess.run(command, input=json.dumps(cases), capture_output=True, text=True, check=True)
    expected = [read_answer(reply, item_type=kind, options=options) or [] for reply, kind, options in cases]
    assert json.loads(done.stdout) == expected
