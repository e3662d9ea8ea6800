"""Log lines: JSON for machines, text for a terminal, and no secret in either."""

import json
import logging
import re
from datetime import UTC, datetime

from django.conf import settings

SECRETS = re.compile(
    r"(://[^\s:/@]*:)[^\s/]+(?=@)"  # the password in a URL
    r"|(\bBearer\s+|\bpassword=)[^\s'\"&]+"
    r"|(/accounts/reset/|/go/)[^\s'\"]+",  # links that act for whoever holds them
    re.IGNORECASE,
)
FIELDS = ("job", "kind", "store", "seconds", "status_code")


def redacted(text: str) -> str:
    text = SECRETS.sub(lambda found: f"{found[found.lastindex or 0]}***", text)
    for secret in (
        settings.SECRET_KEY,
        settings.EMAIL_HOST_PASSWORD,
        settings.DATABASES["default"].get("PASSWORD"),
    ):
        if secret:
            text = re.sub(rf"(?<!\w){re.escape(str(secret))}(?!\w)", "***", text)
    return text


class Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = self.formatTime(record, "%H:%M:%S")
        return redacted(f"{time} {record.levelname.lower()}: {super().format(record)}")


class Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": redacted(record.getMessage()),
            **{name: getattr(record, name) for name in FIELDS if hasattr(record, name)},
        }
        if record.exc_info:
            line["error"] = redacted(self.formatException(record.exc_info))
        return json.dumps(line, default=str)
