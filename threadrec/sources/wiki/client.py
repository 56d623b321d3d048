"""A polite connection to one wiki's API."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any
from urllib.parse import quote, urljoin

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from threadrec.errors import ThreadrecError
from threadrec.sources.wiki.address import Address
from threadrec.wikitext.entities import unescape

MAX_LAG = 5
RETRIES = 3
LONGEST_WAIT = 120
TIMEOUTS = (10, 60)
"""Seconds to connect, and between the bytes of an answer."""
_HEAD_BYTES = 1 << 18
_API_LINK = re.compile(r"""<link(?=[^<>]*rel=["']EditURI)[^<>]*href=["']([^"'?]*/api\.php)""")

Allows = Callable[[Address], bool]


class ApiError(ThreadrecError):
    """The wiki understood a request and refused it."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"the wiki refused: {message} ({code})")
        self.code = code


class LoginError(ThreadrecError):
    """No login is to be had. Trying again for the next page could lock the account."""


@dataclass(frozen=True, slots=True)
class Credentials:
    username: str
    password: str = field(repr=False)


def environment_credentials() -> Credentials:
    username, password = os.environ.get("THREADREC_USERNAME"), os.environ.get("THREADREC_PASSWORD")
    if not username or not password:
        raise LoginError(
            "this needs a login; make a bot password at Special:BotPasswords, "
            "and set THREADREC_USERNAME and THREADREC_PASSWORD"
        )
    return Credentials(username, password)


def environment_account() -> str | None:
    """The account of THREADREC_USERNAME: `Ada` for the bot password `Ada@threadrec`."""
    return os.environ.get("THREADREC_USERNAME", "").partition("@")[0].strip() or None


def _asked_wait(header: str | None) -> float | None:
    """The seconds that `Retry-After` asks for. Too long a wait is an error: coming early would ignore it."""
    try:
        seconds = Retry().parse_retry_after(header) if header else None
    except InvalidHeader:
        return None
    if seconds and seconds > LONGEST_WAIT:
        raise ThreadrecError(f"the wiki is busy and asks for a wait of {seconds:.0f} s; try again later")
    return seconds


class _BoundedRetry(Retry):
    def get_retry_after(self, response: Any) -> float | None:
        return _asked_wait(response.headers.get("Retry-After"))


class _Adapter(HTTPAdapter):
    """Sends only to the hosts that are allowed. Every request passes here, those of redirects too."""

    allows: Allows

    def send(self, request: requests.PreparedRequest, *arguments: Any, **options: Any) -> requests.Response:
        if not self.allows(address := Address.parse(request.url or "")):
            raise ThreadrecError(f"{address.parts.netloc} is not among the wikis that are allowed here")
        return super().send(request, *arguments, **options)


def _session(address: Address, allows: Allows) -> requests.Session:
    session = requests.Session()
    # Through a proxy, plain HTTP to loopback would leave the machine.
    session.trust_env = not address.is_loopback
    # Wikimedia asks for a way to reach whoever runs a client.
    contact = quote(os.environ.get("THREADREC_CONTACT", ""), safe=" :/@;,=?&%+")
    session.headers["User-Agent"] = (
        f"threadrec/{version('threadrec')} ({contact or 'talk page indentation tool'}) "
        f"requests/{version('requests')}"
    )
    # An edit is safe to repeat, since it names its base revision.
    retry = _BoundedRetry(
        total=RETRIES,
        connect=1,
        read=1,
        other=0,
        status_forcelist=(429, 502, 503, 504),
        allowed_methods=None,
        backoff_factor=0.5,
        raise_on_status=False,
    )
    adapter = _Adapter(max_retries=retry)
    adapter.allows = allows
    for scheme in ("http://", "https://"):
        session.mount(scheme, adapter)
    return session


@contextmanager
def _plain_errors(host: str) -> Iterator[None]:
    try:
        yield
    except (json.JSONDecodeError, UnicodeDecodeError):
        raise ThreadrecError(f"{host} did not answer as a MediaWiki API does") from None
    except requests.HTTPError as error:
        status = error.response
        assert status is not None
        raise ThreadrecError(f"{host} answered with HTTP {status.status_code} {status.reason}") from None
    except requests.exceptions.SSLError:
        raise ThreadrecError(
            f"no secure connection to {host}; for a private certificate, set REQUESTS_CA_BUNDLE"
        ) from None
    except requests.TooManyRedirects:
        raise ThreadrecError(f"{host} redirects in a circle") from None
    except (requests.RequestException, ValueError) as error:
        cause = "timed out" if "timed out" in str(error) else "failed"
        raise ThreadrecError(f"the connection to {host} {cause}; check the address and the network") from None


def find_api(address: Address, allows: Allows) -> str:
    """The URL of `api.php`: in a usual place, or else where the wiki's pages say that it is."""
    with _session(address, allows) as session, _plain_errors(address.parts.netloc):

        def head(url: str, **parameters: str) -> tuple[str, str]:
            with session.get(url, params=parameters, timeout=TIMEOUTS, stream=True) as response:
                if response.status_code in (401, 429) or response.status_code >= 500:
                    response.raise_for_status()
                statuses.add(response.status_code)
                start = b""
                for chunk in response.iter_content(1 << 14):
                    if len(start := start + chunk) >= _HEAD_BYTES:
                        break
                return response.url, start.decode(errors="replace")

        def candidates() -> Iterator[str]:
            yield from address.likely_apis()
            url, page = head(address.parts._replace(fragment="").geturl())
            if link := _API_LINK.search(page):
                yield urljoin(url, unescape(link[1]))

        statuses: set[int] = set()
        for candidate in candidates():
            # Even a wiki that is closed to visitors gives out this token.
            url, answer = head(candidate, action="query", meta="tokens", type="login", format="json")
            if answer.lstrip("\ufeff \r\n").startswith("{") and re.search("logintoken|readapidenied", answer):
                return url.partition("?")[0]
    host = address.parts.netloc
    if statuses == {403}:
        raise ThreadrecError(f"{host} refuses us (HTTP 403); it may want an address in THREADREC_CONTACT")
    raise ThreadrecError(f"{host} is not a MediaWiki site, or its API is switched off")


class Client:
    """Calls the API at one URL. `given` is the address that the user named."""

    def __init__(self, api: str, given: Address, allows: Allows = lambda address: True) -> None:
        self.address, self._given = Address.parse(api), given
        self.user: str | None = None
        self._api, self._session = api, _session(self.address, allows)

    def call(self, action: str, method: str = "GET", **parameters: object) -> dict[str, Any]:
        """The part of the answer under the action's name."""
        host = self.address.parts.netloc
        with _plain_errors(host):
            fields = {"action": action, "format": "json", "formatversion": 2, "maxlag": MAX_LAG}
            answer = json.loads(self._send(method, fields | parameters).content.decode("utf-8-sig"))
        if isinstance(answer, dict) and isinstance(error := answer.get("error"), dict):
            raise ApiError(str(error.get("code")), str(error.get("info")))
        if not isinstance(answer, dict) or not isinstance(result := answer.get(action), dict):
            raise ThreadrecError(f"{host} did not answer as a MediaWiki API does")
        return result

    def _send(self, method: str, fields: dict[str, Any]) -> requests.Response:
        """Make one request, and again after the wait that a lagging database asks for."""
        query, body = (fields, None) if method == "GET" else (None, fields)
        for attempt in range(RETRIES + 1):
            # A redirect would carry the request's body, and so a password, to wherever it points.
            response = self._session.request(
                method, self._api, params=query, data=body, timeout=TIMEOUTS, allow_redirects=False
            )
            if 300 <= response.status_code < 400:
                raise ThreadrecError(f"the wiki's API has moved to {response.headers.get('Location')}")
            if "X-Database-Lag" not in response.headers:
                response.raise_for_status()
                return response
            wait = _asked_wait(response.headers.get("Retry-After"))
            if attempt < RETRIES:
                time.sleep(MAX_LAG if wait is None else wait)
        raise ThreadrecError(f"the database of {self.address.parts.netloc} is lagging; try again later")

    def token(self, kind: str) -> str:
        return str(self.call("query", meta="tokens", type=kind)["tokens"][f"{kind}token"])

    def check_safe_for_password(self) -> None:
        here, given = self.address, self._given
        upgraded = given.parts.scheme == "http" and here.parts.port is None and given.parts.port is None
        if here.origin != given.origin and not (upgraded and here.parts.netloc == given.parts.netloc):
            raise LoginError(
                f"{given.origin} leads to {here.origin}; a password goes only to the wiki that you name, "
                "so name that one if you trust it"
            )
        if here.parts.scheme != "https" and not here.is_loopback:
            raise LoginError(f"a password is sent only over HTTPS, and {here.origin} is plain HTTP")

    def log_in(self, ask: Callable[[], Credentials]) -> None:
        self.check_safe_for_password()
        credentials = ask()
        self.user = None
        self._session.cookies.clear()
        try:
            answer = self.call(
                "login",
                "POST",
                lgname=credentials.username,
                lgpassword=credentials.password,
                lgtoken=self.token("login"),
            )
        except ThreadrecError as error:
            answer = {"reason": error}
        if answer.get("result") != "Success":
            reason = str(answer.get("reason", answer.get("result"))).replace(credentials.password, "***")
            raise LoginError(f"could not log in as {credentials.username}: {reason}")
        self.user = str(answer["lgusername"])
