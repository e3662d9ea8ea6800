"""The site's settings, on a throw-away data folder.

A real site's services are never used: `TEST_DATABASE_URL` and `TEST_REDIS_URL` name the tests' own.
"""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from storefront.config import home

for name in ("DATABASE_URL", "REDIS_URL", "STORAGE_URL", "EMAIL_URL", "SITE_URL"):
    os.environ.pop(name, None)
if database_url := os.environ.get("TEST_DATABASE_URL"):
    os.environ["DATABASE_URL"] = database_url
if redis_url := os.environ.get("TEST_REDIS_URL"):  # a Redis database for each test process
    os.environ["REDIS_URL"] = f"{redis_url}/{os.environ.get('PYTEST_XDIST_WORKER', 'gw0')[2:]}"

os.environ["IRA_HOME"] = tempfile.mkdtemp(prefix="ira-test-")
home.prepare(Path(os.environ["IRA_HOME"]))
atexit.register(shutil.rmtree, os.environ["IRA_HOME"], ignore_errors=True)
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(__file__).parent.parent / ".venv" / "compiled"))
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = (
    "true"  # Playwright's event loop runs in the test's thread
)

from storefront.config.settings import *  # noqa: E402, F403
from storefront.config.settings import DATABASES, EMBEDDED, IRA_HOME  # noqa: E402

if EMBEDDED:
    DATABASES["default"]["TEST"] = {"NAME": str(IRA_HOME / "test.sqlite3")}
else:
    DATABASES["default"]["CONN_MAX_AGE"] = 0  # a live server's threads would block its deletion
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
