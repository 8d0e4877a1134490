"""The body of an HTTP answer. Python reads it, so that certificates and host names are checked."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from ssl import SSLCertVerificationError

import httpx2

from ..errors import SourceError, reason
from .address import Address
from .byte_streams import Chunks, patiently

_PATIENCE = 10.0  # seconds without a byte
_MOST_REDIRECTS = 10
# Cameras close a connection without saying so, and a second request on it would fail.
_HEADERS = {"User-Agent": "jsal", "Accept-Encoding": "identity", "Connection": "close"}

# The client logs each address, and a camera's may have its password as a parameter.
logging.getLogger("httpx2").addFilter(lambda record: "jsal" not in str(record.threadName))


class HttpBody:
    """The attributes are known once the first chunk has come."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self.length: int | None = None
        self.is_multipart = False

    def chunks(self) -> Chunks:
        return patiently(self._read(), self._address.name, 2 * _PATIENCE)

    def _read(self) -> Chunks:
        name = self._address.name
        with (
            _reporting(name),
            httpx2.Client(headers=_HEADERS, timeout=_PATIENCE) as client,
            closing(self._answer(client)) as answer,
        ):
            if answer.status_code == 401 or (answer.status_code == 403 and self._address.login):
                raise self._address.refusal()
            if not answer.is_success:
                status = (
                    f"{answer.status_code} {httpx2.codes.get_reason_phrase(answer.status_code)}"
                )
                raise SourceError(f"{name}: the server answered {status}")
            self.is_multipart = answer.headers.get("Content-Type", "").lower().startswith("multi")
            self.length = int(answer.headers.get("Content-Length", 0)) or None
            yield from answer.iter_bytes()

    def _answer(self, client: httpx2.Client) -> httpx2.Response:
        """After any redirects. The login is sent only if asked for, and only to the named host."""
        named = url = httpx2.URL(self._address.url)
        for _ in range(_MOST_REDIRECTS):
            answer = client.send(client.build_request("GET", url), stream=True)
            if answer.status_code == 401 and self._address.login and _is_named(url, named):
                answer.close()
                offers = answer.headers.get_list("WWW-Authenticate")
                has_digest = any(offer.lower().startswith("digest ") for offer in offers)
                login = (httpx2.DigestAuth if has_digest else httpx2.BasicAuth)(
                    *self._address.login
                )
                answer = client.send(client.build_request("GET", url), stream=True, auth=login)
            if answer.next_request is None:
                return answer
            answer.close()
            url = answer.next_request.url
        raise SourceError(f"{self._address.name}: too many redirects")


def _is_named(url: httpx2.URL, named: httpx2.URL) -> bool:
    """The same server, or the same host's usual port for HTTPS."""
    places = (named.scheme, named.port), ("https", None)
    return url.host == named.host and (url.scheme, url.port) in places[: 2 - bool(named.port)]


@contextmanager
def _reporting(name: str) -> Iterator[None]:
    """In our own words, since the client's may quote the address."""
    try:
        yield
    except httpx2.TimeoutException:
        raise SourceError(f"{name}: nothing arrived for {_PATIENCE:g} s") from None
    except httpx2.UnsupportedProtocol:
        raise SourceError(f"{name}: a redirect away from HTTP is not allowed") from None
    except (httpx2.NetworkError, OSError) as error:
        cause: BaseException = error
        while not isinstance(cause, OSError) and (deeper := cause.__cause__ or cause.__context__):
            cause = deeper
        if isinstance(cause, SSLCertVerificationError):
            cause = ValueError(f"its certificate is not trusted: {cause.verify_message}")
        raise SourceError(f"{name}: {reason(cause)}") from None
    except httpx2.HTTPError, httpx2.InvalidURL, NotImplementedError, ValueError:
        raise SourceError(f"{name}: the answer is cut short, or cannot be understood") from None
