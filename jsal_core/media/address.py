"""Network addresses as people type them, and their names, which have no password."""

import re
from contextlib import suppress
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import SplitResult, quote, unquote, urlsplit

from ..errors import HIDDEN, LoginError, SourceError

_SCHEMES = ("rtsp", "http", "https")
# Cameras take the password as a parameter under many names, so only these values are shown.
_HARMLESS = re.compile(
    r"(action|cam|camera|ch|channel|codec|fps|id|profile|resolution|stream|subtype)=[a-z\d.-]{0,12}",
    re.IGNORECASE,
)
_ESCAPES = "in a user name or password write / as %2F, ? as %3F and # as %23; elsewhere, @ as %40"


def is_address(source: object) -> bool:
    return isinstance(source, str) and bool(re.match(r"\s*[a-zA-Z]\w+://", source))


def name_of(source: object) -> str:
    """What to call a source in a message or a file. An address loses all that may be secret."""
    if not is_address(source):
        return str(source)
    text = str(source).strip()
    with suppress(ValueError):
        return _name(_split(text))
    return f"{text.partition('://')[0]}://{HIDDEN}"


class Address(NamedTuple):
    name: str
    url: str  # without the login
    login: tuple[str, str] | None  # the user and the password

    @classmethod
    def parse(cls, text: str) -> Address:
        name = name_of(text)
        if not name.lower().startswith(tuple(f"{scheme}://" for scheme in _SCHEMES)):
            raise SourceError(f"{name}: an address must start with rtsp://, http:// or https://")
        try:
            parts = _split(text.strip())
        except ValueError as error:
            raise SourceError(f"{name}: {error}") from None
        user, _, password = parts.netloc.rpartition("@")[0].partition(":")
        rest = quote(_after_host(parts), safe="%/:=&?~+!$,;'@()*[]")
        login = (unquote(user), unquote(password)) if "@" in parts.netloc else None
        return cls(name, f"{parts.scheme}://{_host(parts)}{rest}", login)

    @property
    def is_rtsp(self) -> bool:
        return self.url.startswith("rtsp:")

    @property
    def url_with_login(self) -> str:
        if self.login is None:
            return self.url
        user, password = (quote(part, safe="") for part in self.login)
        return self.url.replace("://", f"://{user}:{password}@", 1)

    def refusal(self) -> LoginError:
        if self.login or HIDDEN in self.name:
            return LoginError(f"{self.name}: the user name or password was refused")
        how = "put user:password@ before the host"
        return LoginError(f"{self.name}: a password is needed, and is missing; {how}")

    def __repr__(self) -> str:
        return f"Address({self.name!r})"


def _split(text: str) -> SplitResult:
    """By RFC 3986. The `ValueError` for a bad or ambiguous address quotes none of it."""
    scheme, authority, rest = re.split(r"://([^/?#]*)", text, maxsplit=1)
    login, at, host = authority.rpartition("@")
    parts = None
    with suppress(ValueError):  # urlsplit would take brackets in a password for an IPv6 host
        split = urlsplit(f"{scheme}://{quote(login, safe='%:')}{at}{host}{rest}")
        parts = split if split.hostname and split.port != 0 else None
    if _has_two_readings(authority, rest, parts and parts.hostname):
        raise ValueError(f"this address can be read in two ways; {_ESCAPES}")
    if parts is None:
        raise ValueError("has no valid host and port")
    return parts


def _has_two_readings(authority: str, rest: str, host: str | None) -> bool:
    """Whether the / ? or # that ends `authority`, or a later #, may be part of a password."""
    if re.search(r"=.*#|#.*@", rest):
        return True
    before, at, _ = rest.rpartition("@")
    if not at or ":" not in authority + before:
        return False
    is_in_parameter = bool(re.match(r"/.*\?.*=", before))
    return not (host and (is_in_parameter or _is_plainly_a_host(host)))


def _is_plainly_a_host(host: str) -> bool:
    """Whether it could not be a user's name."""
    with suppress(ValueError):
        return bool(ip_address(host))
    return host == "localhost"


def _name(parts: SplitResult) -> str:
    start, equals, rest = _after_host(parts).partition("=")
    before_name = max(map(start.rfind, "/?&;")) + 1
    pairs = (start[before_name:] + equals + rest).split("&") if equals else []
    shown = (
        pair if _HARMLESS.fullmatch(pair) else "".join(re.findall(r"^[\w.-]*=", pair)) + HIDDEN
        for pair in pairs
    )
    login = f"{HIDDEN}@" * ("@" in parts.netloc)
    path = start[:before_name] if equals else start
    return f"{parts.scheme}://{login}{_host(parts)}{path}{'&'.join(shown)}"


def _host(parts: SplitResult) -> str:
    """With its port."""
    return parts.netloc.rpartition("@")[2]


def _after_host(parts: SplitResult) -> str:
    return parts.path + (f"?{parts.query}" if parts.query else "")
