"""A polite connection to one wiki's API."""

import json
import math
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin

import requests

from threadrec.errors import ThreadrecError
from threadrec.sources.wiki.address import Address
from threadrec.sources.wiki.cache import Cache
from threadrec.sources.wiki.connection import (
    RETRIES,
    Gate,
    TurnedAway,
    asked_wait,
    forbidden,
    open_session,
    user_agent,
)
from threadrec.wikitext.entities import unescape

MAX_LAG = 5
TIMEOUTS = (10, 60)
"""Seconds to connect, and between the bytes of an answer."""
_HEAD_BYTES = 1 << 18
_API_LINK = re.compile(r"""<link(?=[^<>]*rel=["']EditURI)[^<>]*href=["']([^"'?]*/api\.php)""")
_MOST_CONTINUATIONS = 10
_BLOCK = re.compile(r"(?:auto)?blocked$|.*globalblocking")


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


def find_api(address: Address, gate: Gate) -> str:
    """The URL of `api.php`: in a usual place, or else where the wiki's pages say that it is."""
    with open_session(address, gate) as session, _plain_errors(address.parts.netloc):

        def head(url: str, **parameters: str) -> tuple[str, str]:
            with session.get(url, params=parameters, timeout=TIMEOUTS, stream=True) as response:
                if response.status_code == 401 or response.status_code >= 500:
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
    if statuses == {403}:
        raise gate.close(address, forbidden(address))
    raise ThreadrecError(f"{address.parts.netloc} is not a MediaWiki site, or its API is switched off")


class Client:
    """Calls the API at one URL. `given` is the address that the user named."""

    def __init__(
        self, api: str, given: Address, gate: Gate | None = None, cache: Cache | None = None
    ) -> None:
        self.address, self._given = Address.parse(api), given
        self.user: str | None = None
        self._gate, self._cache = gate or Gate(), cache or Cache()
        self._api, self._session = api, open_session(self.address, self._gate)

    def call(self, action: str, method: str = "GET", **parameters: object) -> dict[str, Any]:
        """The part of the answer under the action's name."""
        result: dict[str, Any] = self._answer(action, method, parameters)[action]
        return result

    def query_all(self, **parameters: object) -> Iterator[dict[str, Any]]:
        """The parts of a query's answer, which the wiki cuts at 500 results."""
        rest: dict[str, object] = {}
        for _ in range(_MOST_CONTINUATIONS):
            answer = self._answer("query", "GET", parameters | rest)
            yield answer["query"]
            if not (rest := answer.get("continue", {})):
                return

    def remember(self, question: object, ask: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """What the wiki says about itself, from the cache if it is there."""
        return self._cache.recall([self._api, question], ask)

    def _answer(self, action: str, method: str, parameters: dict[str, object]) -> dict[str, Any]:
        host = self.address.parts.netloc
        with _plain_errors(host):
            fields = {"action": action, "format": "json", "formatversion": 2, "maxlag": MAX_LAG}
            answer = json.loads(self._send(method, fields | parameters).content.decode("utf-8-sig"))
        if isinstance(answer, dict) and isinstance(error := answer.get("error"), dict):
            refusal = ApiError(str(error.get("code")), str(error.get("info")))
            # A partial block covers only some pages.
            if _BLOCK.match(refusal.code) and not error.get("blockinfo", {}).get("blockpartial"):
                raise self._gate.close(self.address, TurnedAway(str(refusal), math.inf))
            raise refusal
        if not isinstance(answer, dict) or not isinstance(answer.get(action), dict):
            raise ThreadrecError(f"{host} did not answer as a MediaWiki API does")
        return answer

    def _send(self, method: str, fields: dict[str, Any]) -> requests.Response:
        """Make one request, and again after the wait that a lagging database asks for."""
        query, body = (fields, None) if method == "GET" else (None, fields)
        for attempt in range(RETRIES + 1):
            # A redirect would carry the request's body, and so a password, to wherever it points.
            response = self._session.request(
                method, self._api, params=query, data=body, timeout=TIMEOUTS, allow_redirects=False
            )
            if response.status_code == 403:
                raise self._gate.close(self.address, forbidden(self.address))
            if response.status_code == 404 or response.is_redirect:
                self._cache.forget()  # The next run looks for the API again.
            if 300 <= response.status_code < 400:
                raise ThreadrecError(f"the wiki's API has moved to {response.headers.get('Location')}")
            if "X-Database-Lag" not in response.headers:
                response.raise_for_status()
                return response
            wait = asked_wait(response.headers.get("Retry-After"))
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
        self._session.headers["User-Agent"] = user_agent(self.address, self.user)
