"""Errors in the user's input, files or devices. Each message is one plain line."""

import re

HIDDEN = "***"
# An address that was given as a file's name. A `Path` leaves one slash after the scheme.
_ADDRESS_AS_PATH = re.compile(r"\b((?:rtsps?|rtmps?|https?):[/\\])(?![/\\]).*(?=: )", re.IGNORECASE)


class JsalError(Exception):
    """Base of every error that JSAL raises on purpose.

    `remedy` names the option that would help, such as "overwrite". Each interface offers it in its
    own way, so the message itself names no flag.
    """

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(_ADDRESS_AS_PATH.sub(rf"\1{HIDDEN}", message))
        self.remedy = remedy


class SettingError(JsalError, ValueError):
    """A setting, or a preset file, is unknown or out of range."""


class PictureError(JsalError, ValueError):
    """An array is not a picture that JSAL can take."""


class SourceError(JsalError):
    """A file, folder or camera cannot be read."""


class LoginError(SourceError):
    """A stream wants another password. Never try again: cameras lock the account."""


class OutputError(JsalError):
    """A result cannot be written."""


class Cancelled(BaseException):
    """Unwinds a thread that was asked to stop. Not an Exception, so handlers let it pass."""


def reason(error: BaseException) -> str:
    """An operating-system or library error in words, without its number or its file name."""
    if isinstance(error, MemoryError):
        return "not enough memory"
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return text.splitlines()[0]


def some_of(names: list[str]) -> str:
    """The first few names, for a message."""
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
