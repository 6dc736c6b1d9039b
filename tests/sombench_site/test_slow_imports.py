import os
import subprocess
import sys

import pytest


@pytest.mark.slow
def test_loading_every_view_imports_no_library_of_statistics(tmp_path):
    code = "import django, sys; django.setup(); import sombench_site.urls; print(*sys.modules)"
    env = os.environ | {"SOMBENCH_HOME": str(tmp_path), "DJANGO_SETTINGS_MODULE": "sombench_site.settings"}
    loaded = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, check=True).stdout
    assert {"releases.urls", "scipy", "statsmodels", "numpy"}.intersection(loaded.split()) == {"releases.urls"}
