"""Static files: compressed, and named by their content so that browsers keep them for good."""

import hashlib
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from django.core.management import call_command
from whitenoise.storage import CompressedManifestStaticFilesStorage

from storefront.config.home import locked


class Storage(CompressedManifestStaticFilesStorage):  # type: ignore[misc]
    def stored_name(self, name: str) -> str:
        """Until `collect()` has run, as under `runserver`, a file goes by its plain name."""
        return str(self.hashed_files.get(name, name))


def collect() -> None:
    """Runs `collectstatic` if any file has changed."""
    sources = sorted(
        (name, storage.size(name), storage.get_modified_time(name))
        for finder in get_finders()
        for name, storage in finder.list([])
    )
    fingerprint = hashlib.sha256(repr(sources).encode()).hexdigest()
    stamp = Path(settings.STATIC_ROOT) / ".fingerprint"
    with locked(settings.IRA_HOME / "scratch" / "static.lock"):
        if not stamp.exists() or stamp.read_text() != fingerprint:
            call_command("collectstatic", interactive=False, clear=True, verbosity=0)
            stamp.write_text(fingerprint)
