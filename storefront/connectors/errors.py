from django.core.exceptions import ValidationError

# What reading a record of an unexpected shape raises.
UNREADABLE = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValidationError,
    ValueError,
)


class SourceError(Exception):
    """A source could not be read. The message is for the shop's owner, and holds no secret."""


class PassingError(SourceError):
    """A failure that is worth another try, after `wait` seconds if the source named a time."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


class NotGrantedError(SourceError):
    """The credentials are good, but do not open this kind of record."""


class ExportLostError(SourceError):
    """A bulk operation failed or expired, so another must be started."""


class NotReadyError(Exception):
    """The source is still preparing its answer. The sync goes on a little later."""
