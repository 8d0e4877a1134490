"""Errors in the user's input, files or devices. Each message is one plain line."""

import re

HIDDEN = "***"
# A `Path` leaves one slash after the scheme. Some cameras take the password as a parameter.
_SCHEME = r"\b(?:rtsps?|rtmps?|https?|[a-z][a-z0-9]+(?=://)):[/\\]+"
_LOGIN = re.compile(rf"({_SCHEME}[^:/\\\s]*:).*@", re.IGNORECASE)
_PARAMETER = re.compile(
    r"((?:pass(?:word|wd|phrase)?|pwd|pas|token|secret|key|auth|sig(?:nature)?)=)[^&\s]*?(?=:?\s|&|$)",
    re.IGNORECASE,
)


def without_password(text: str) -> str:
    """`text` with the password of any network address in it hidden."""
    if not (address := re.search(_SCHEME, text, re.IGNORECASE)):
        return text
    rest = _LOGIN.sub(rf"\1{HIDDEN}@", text[address.start() :])
    return text[: address.start()] + _PARAMETER.sub(rf"\1{HIDDEN}", rest)


class JsalError(Exception):
    """Base of every error that JSAL raises on purpose."""

    def __init__(self, message: str) -> None:
        super().__init__(without_password(message))


class SettingError(JsalError, ValueError):
    """A setting, or a preset file, is unknown or out of range."""


class PictureError(JsalError, ValueError):
    """An array is not a picture that JSAL can take."""


class SourceError(JsalError):
    """A file, folder or camera cannot be read."""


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
