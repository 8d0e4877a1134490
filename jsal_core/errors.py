"""Errors in the user's input, files or devices. Each message is one plain line."""


class JsalError(Exception):
    """Base of every error that JSAL raises on purpose."""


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
