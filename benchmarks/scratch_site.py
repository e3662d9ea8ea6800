"""Sets Django up on a throw-away data folder. Import it before anything of the site."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

import django
from django.core.management import call_command

from storefront.config import home

os.environ["IRA_HOME"] = tempfile.mkdtemp(prefix="ira-benchmark-")
home.prepare(Path(os.environ["IRA_HOME"]))
atexit.register(shutil.rmtree, os.environ["IRA_HOME"], ignore_errors=True)
for name in ("DATABASE_URL", "REDIS_URL", "EMAIL_URL"):
    os.environ.pop(name, None)
os.environ["DJANGO_SETTINGS_MODULE"] = "storefront.config.settings"
django.setup()
call_command("migrate", verbosity=0)
