"""The site's settings, on a throw-away data folder."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

os.environ["IRA_HOME"] = tempfile.mkdtemp(prefix="ira-test-")
atexit.register(shutil.rmtree, os.environ["IRA_HOME"], ignore_errors=True)
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(__file__).parent.parent / ".venv" / "compiled"))
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = (
    "true"  # Playwright runs an event loop in the test's thread
)

from storefront.config.settings import *  # noqa: E402, F403
from storefront.config.settings import DATABASES, IRA_HOME  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["TEST"] = {"NAME": str(IRA_HOME / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
