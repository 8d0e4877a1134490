"""Network addresses, as people type them."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from ..errors import SourceError, without_password

_SCHEMES = ("rtsp", "http", "https")
# A password may hold @, / or #. After a colon, digits and a slash are a port and not a password.
_PARTS = re.compile(r"(\w+)://(?:([^:/]*):(?!\d+/)(.*)@|([^/?#]*)@)?(.*)", re.DOTALL)


def is_address(source: object) -> bool:
    return isinstance(source, str) and bool(re.match(r"\s*[a-zA-Z]\w+://", source))


class Address(NamedTuple):
    name: str  # as typed, without the password
    scheme: str
    location: str  # host, port, path and query
    user: str | None
    password: str

    @classmethod
    def parse(cls, text: str) -> "Address":
        name, parts = without_password(text.strip()), _PARTS.fullmatch(text.strip())
        assert parts is not None
        scheme, user, password, lone_user, location = parts.groups()
        if scheme.lower() not in _SCHEMES:
            raise SourceError(f"{name}: an address must start with rtsp://, http:// or https://")
        user = lone_user if user is None else user
        host, slash, path = location.partition("/")
        location = host + slash + quote(path, safe="%/:=&?~#+!$,;'@()*[]")
        try:
            url = urlsplit(f"//{location}")
            if not url.hostname or url.port == 0:
                raise ValueError
        except ValueError:
            raise SourceError(f"{name}: has no valid host and port") from None
        return cls(name, scheme.lower(), location, user and unquote(user), unquote(password or ""))

    @property
    def url(self) -> str:
        """Without the user and the password."""
        return f"{self.scheme}://{self.location}"

    @property
    def url_with_login(self) -> str:
        if self.user is None:
            return self.url
        user, password = (quote(part, safe="") for part in (self.user, self.password))
        return f"{self.scheme}://{user}:{password}@{self.location}"

    def __repr__(self) -> str:
        return f"Address({self.name!r})"
