"""The one settings file. Whatever differs between installations comes from the environment."""

import os
import sys
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured

from storefront.config import home

django_stubs_ext.monkeypatch()
env = environ.Env()


def url(name: str, schemes: tuple[str, ...], module: str = "", extra: str = "") -> str:
    """An optional URL from the environment. An error never repeats it: it may hold a password."""
    value = os.environ.get(name, "")
    if value and not value.startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise ImproperlyConfigured(f"{name} must start with {':// or '.join(schemes)}://")
    if value and module and not value.startswith(("sqlite:", "file:")) and not find_spec(module):
        raise ImproperlyConfigured(f"{name} needs the `{extra}` extra: pip install '.[{extra}]'")
    return value


# A wheel carries its assets inside the package; a checkout keeps them beside it.
PACKAGE = Path(__file__).resolve().parent.parent
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

IRA_HOME = Path(os.environ.get("IRA_HOME") or ".ira").expanduser().resolve()  # see startup.py
os.environ.setdefault("NUMBA_CACHE_DIR", str(IRA_HOME / "compiled"))

DEBUG = False
SECRET_KEY = os.environ.get("SECRET_KEY") or home.read_secret(IRA_HOME)
SITE_URL = url("SITE_URL", ("https", "http")).rstrip("/") or "http://127.0.0.1:8000"
ALLOWED_HOSTS = [
    urlsplit(SITE_URL).hostname or "",
    *env.list("ALLOWED_HOSTS", default=[]),
    *("localhost", "127.0.0.1", "[::1]"),
]

HTTPS = SITE_URL.startswith("https://")
TRUSTED_PROXIES = env.list("TRUSTED_PROXIES", default=["127.0.0.1", "::1"] if HTTPS else [])
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = HTTPS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
SECURE_HSTS_SECONDS = env.int("HSTS_SECONDS", 30 * 86_400) if HTTPS else 0
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data: https: http:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

# Shops and feeds are fetched from public addresses only, apart from these hosts.
PRIVATE_SOURCE_HOSTS = [
    host.strip().lower() for host in env.list("PRIVATE_SOURCE_HOSTS", default=[])
]

DATA_UPLOAD_MAX_MEMORY_SIZE = 10 << 20
MAX_UPLOAD_BYTES = 1 << 30  # files from staff
FILE_UPLOAD_TEMP_DIR = IRA_HOME / "scratch"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700

INSTALLED_APPS = [
    "storefront.jobs",
    "storefront.storage",
    "storefront.backups",
    "storefront.catalogue",
    "storefront.customers",
    "storefront.importing",
    "storefront.connectors",
    "storefront.serving",
    "storefront.campaigns",
    "storefront.search",
    "storefront.shop",
    "storefront.console",
    "storefront.api",
    "storefront.demo",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "ninja",
    "template_partials",
]
MIDDLEWARE = [
    "storefront.config.middleware.health",
    "django.middleware.security.SecurityMiddleware",
    "storefront.api.cors.cors",
    "storefront.config.middleware.api_shortcut",  # the API's calls skip all that follow
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "storefront.config.middleware.Guard",
    "storefront.console.submissions.SubmitOnce",
    "storefront.accounts.throttling.LimitByAddress",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "storefront.config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [IRA_HOME / "templates", ASSETS / "templates"],  # a site's own come first
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

DATABASE_URL = url("DATABASE_URL", ("postgres", "postgresql", "sqlite"), "psycopg", "production")
database: dict[str, Any] = (
    env.db_url_config(DATABASE_URL)
    if DATABASE_URL
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": str(IRA_HOME / "ira.sqlite3")}
)
EMBEDDED = database["ENGINE"].endswith("sqlite3")
if EMBEDDED:
    database["ENGINE"] = "storefront.config.sqlite"
    database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",  # a reader that turns writer would fail without waiting
        "timeout": 20,
        # By default every fifth batch of events would pay for a checkpoint.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
        "PRAGMA wal_autocheckpoint=5000; PRAGMA journal_size_limit=67108864; "
        "PRAGMA fullfsync=ON",  # on macOS a plain fsync leaves the data in the drive's cache
    }
else:
    database["OPTIONS"] = {"connect_timeout": 5, **database.get("OPTIONS", {})}
    database["CONN_HEALTH_CHECKS"] = True  # or each thread would fail a request after a restart
DATABASES = {"default": database | {"CONN_MAX_AGE": None}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = url("REDIS_URL", ("redis", "rediss"), "redis", "production")
BROKER_FILE = IRA_HOME / "broker.sqlite3"
BROKER_URL = REDIS_URL or f"sqla+sqlite:///{BROKER_FILE}"
if REDIS_URL:
    CACHES = {
        "default": {
            "BACKEND": "storefront.config.cache.ForgivingRedisCache",
            "LOCATION": REDIS_URL,
            "OPTIONS": {"socket_connect_timeout": 0.5, "socket_timeout": 0.5},
        }
    }

STATIC_URL = "/static/"
STATIC_ROOT = IRA_HOME / "static"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

STORAGE_URL = url("STORAGE_URL", ("file", "s3"), "storages", "s3")
place = urlsplit(STORAGE_URL)
STORAGES: dict[str, dict[str, Any]] = {
    "default": {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"location": unquote(place.netloc + place.path) or IRA_HOME / "files"},
    },
    "staticfiles": {"BACKEND": "storefront.config.static.Storage"},
}
if place.scheme == "s3":
    STORAGES["default"] = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {
            "bucket_name": place.netloc,
            "location": place.path.strip("/"),
            "file_overwrite": False,
            "max_memory_size": 8 << 20,
        },
    }
elif not STORAGE_URL and not EMBEDDED:
    STORAGES["default"] = {"BACKEND": "storefront.storage.database.DatabaseStorage"}

DEFAULT_FROM_EMAIL = env.str("EMAIL_FROM", "shop@localhost")
EMAIL_TIMEOUT = 20
EMAIL_URL = url("EMAIL_URL", ("smtp", "smtp+tls", "smtp+ssl", "smtps"))
if EMAIL_URL:
    vars().update(env.email_url_config(EMAIL_URL))
else:
    EMAIL_BACKEND = "storefront.campaigns.outbox.OutboxBackend"

AUTHENTICATION_BACKENDS = ["storefront.config.signin.ThrottledBackend"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
PASSWORD_RESET_TIMEOUT = 2 * 3600
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword")
]
LOGIN_URL = "/admin/login/"
TIME_ZONE = "UTC"
USE_I18N = False

# A person at a terminal gets trouble only, as text. A service's log also gets each job, as JSON.
TERMINAL = sys.stderr.isatty()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": f"storefront.config.logs.{'Text' if TERMINAL else 'Json'}"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "WARNING"},
        "django.request": {"level": "ERROR"},  # not each 404
        "urllib3": {"level": "ERROR"},  # its warnings quote addresses, which may hold tokens
        "_granian": {"level": "WARNING"},
        "storefront.jobs": {
            "level": "INFO" if env.bool("IRA_LOG_JOBS", not TERMINAL) else "WARNING"
        },
    },
}
