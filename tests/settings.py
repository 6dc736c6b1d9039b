"""The product's settings, kept away from the real data folder and database of whoever runs the tests."""

import atexit
import os
import shutil
import sys
import tempfile

# Container images often turn the bytecode cache off. Each of the many commands would then compile Django again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

for name in [name for name in os.environ if name.startswith("SOMBENCH_")]:
    if name not in ("SOMBENCH_PUBLIC_DATA", "SOMBENCH_TEST_POSTGRES", "SOMBENCH_TEST_REDIS"):
        del os.environ[name]
os.environ.pop("CELERY_BROKER_URL", None)
os.environ["DATABASE_URL"] = os.environ.get("SOMBENCH_TEST_POSTGRES", "")
os.environ["SOMBENCH_HOME"] = tempfile.mkdtemp(prefix="sombench-tests-")
atexit.register(shutil.rmtree, os.environ["SOMBENCH_HOME"], ignore_errors=True)

from sombench_site.settings import *  # noqa: E402, F403

LANGUAGE_CODE = "en"
WHITENOISE_AUTOREFRESH = True  # or each new test client would scan the static files
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
