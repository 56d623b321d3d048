"""HTTP as wikis want it: a user agent with a contact, few retries, and silence once told to stay away."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from threadrec.errors import ThreadrecError
from threadrec.sources.wiki.address import Address
from threadrec.sources.wiki.contact import HOW_TO_SET, contact_for, environment_account

RETRIES = 3
LONGEST_WAIT = 120
_UNSTATED_WAIT = 3_600

Allows = Callable[[Address], bool]


class TurnedAway(ThreadrecError):
    """The wiki wants no more requests for this many seconds."""

    def __init__(self, message: str, seconds: float = _UNSTATED_WAIT) -> None:
        super().__init__(message)
        self.seconds = seconds


@dataclass(slots=True)
class Gate:
    """The hosts that one run may send to. Every request passes here, those of redirects too."""

    allows: Allows = lambda address: True
    visitor: bool = False
    """Whether to show nothing of this machine's user: no account's name, and no password from .netrc."""
    _closed: dict[str, tuple[float, str]] = field(default_factory=dict)

    def check(self, address: Address) -> None:
        host = address.parts.netloc
        if not self.allows(address):
            raise ThreadrecError(f"{host} is not among the wikis that are allowed here")
        until, cause = self._closed.get(host, (0, ""))
        if cause and time.monotonic() < until:
            raise ThreadrecError(f"not tried, since {cause}")

    def close(self, address: Address, refusal: TurnedAway) -> TurnedAway:
        """Send nothing more to the host for as long as it asked. Returns the refusal, to be raised."""
        self._closed[address.parts.netloc] = time.monotonic() + refusal.seconds, str(refusal)
        return refusal


def forbidden(address: Address) -> TurnedAway:
    return TurnedAway(f"{address.parts.netloc} refuses us (HTTP 403); if you have not, {HOW_TO_SET}")


def asked_wait(header: str | None) -> float | None:
    """The seconds that `Retry-After` asks for. Too long a wait is an error: coming early would ignore it."""
    try:
        seconds = Retry().parse_retry_after(header) if header else None
    except InvalidHeader:
        return None
    if seconds and seconds > LONGEST_WAIT:
        raise TurnedAway(f"the wiki is busy and asks for a wait of {seconds:.0f} s; try again later", seconds)
    return seconds


class _BoundedRetry(Retry):
    def get_retry_after(self, response: Any) -> float | None:
        return asked_wait(response.headers.get("Retry-After"))


class _Adapter(HTTPAdapter):
    gate: Gate

    def send(self, request: requests.PreparedRequest, *arguments: Any, **options: Any) -> requests.Response:
        self.gate.check(address := Address.parse(request.url or ""))
        try:
            response = super().send(request, *arguments, **options)
            if response.status_code >= 400 or "X-Database-Lag" in response.headers:
                asked_wait(response.headers.get("Retry-After"))
            if response.status_code == 429:  # even after the retries
                raise TurnedAway(f"{address.parts.netloc} gets too many requests (HTTP 429); try again later")
        except TurnedAway as refusal:
            raise self.gate.close(address, refusal) from None
        return response


class _VisitorSession(requests.Session):
    """Reads no .netrc, which requests does when it has no `auth`, and again at each redirect."""

    def __init__(self) -> None:
        super().__init__()
        self.auth = lambda request: request

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        pass


def user_agent(address: Address, account: str | None) -> str:
    contact = quote(contact_for(address, account) or "talk page indentation tool", safe=" :/@;,=?&%+")
    return f"threadrec/{version('threadrec')} ({contact}) requests/{version('requests')}"


def open_session(address: Address, gate: Gate) -> requests.Session:
    session = _VisitorSession() if gate.visitor else requests.Session()
    # Through a proxy, plain HTTP to loopback would leave the machine.
    session.trust_env = not address.is_loopback
    session.headers["User-Agent"] = user_agent(address, None if gate.visitor else environment_account())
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
    adapter.gate = gate
    for scheme in ("http://", "https://"):
        session.mount(scheme, adapter)
    return session
