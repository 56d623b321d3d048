"""What a URL says about a wiki and a page, before the wiki is asked."""

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from threadrec.errors import ThreadrecError

_SCRIPT = re.compile(r"(.*?)/(?:index|api)\.php(?:/(.*))?")
_MOBILE = re.compile(r"\.m\.(wik[a-z]+\.org)$")
_VARIANT = re.compile(r"/(?:zh|sr|kk|ku)(?:-[a-z]{2,4})?/(.+)")
_NUMBER = re.compile(r"[0-9]{1,12}")
ONLY_BY_NEIGHBOUR = "this URL names a revision only by its neighbour; pass its permanent link"


@dataclass(frozen=True, slots=True)
class Address:
    """The URL of a wiki or one of its pages."""

    parts: SplitResult

    @classmethod
    def parse(cls, text: str) -> "Address":
        """Read a URL. A bare host means HTTPS, except on loopback, which seldom has a certificate."""
        bare = "://" not in text
        try:
            parts = urlsplit(f"https://{text}" if bare else text)
            valid = parts.hostname and parts.port != 0 and parts.scheme in ("http", "https")
        except ValueError:
            valid = False
        # A slash in a password makes the address invalid, and the message below would repeat it.
        if "@" in (parts.netloc if valid else text):
            raise ThreadrecError(
                "a URL must hold no user name or password; set THREADREC_USERNAME and THREADREC_PASSWORD"
            )
        if not valid:
            raise ThreadrecError(f"{text}: not the address of a wiki, such as en.wikipedia.org")
        address = cls(parts._replace(netloc=_MOBILE.sub(r".\1", parts.netloc.lower())))
        return cls(address.parts._replace(scheme="http")) if bare and address.is_loopback else address

    @property
    def origin(self) -> str:
        return f"{self.parts.scheme}://{self.parts.netloc}"

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.parts.hostname or "").is_loopback
        except ValueError:
            return self.parts.hostname == "localhost"

    def likely_apis(self) -> list[str]:
        """Where `api.php` usually is for a URL of this shape, the likeliest first."""
        path = self.parts.path
        folder, short, _ = path.partition("/wiki/")
        script = _SCRIPT.fullmatch(path)
        if script and (not short or len(script[1]) <= len(folder) + len("/wiki")):
            folders = [script[1]]
        else:
            folder = folder.rstrip("/") if short or not _VARIANT.fullmatch(path) else ""
            folders = [f"{folder}/w", folder]
        return [f"{self.origin}{each}/api.php" for each in folders]

    def page(self, article_path: str) -> dict[str, str]:
        """The API parameter that names the page. `article_path` is the wiki's, such as `/wiki/$1`."""
        query = dict(parse_qsl(self.parts.query))
        # A diff is about the revision on its right.
        if query.get("diff") in ("cur", "0"):
            query.pop("oldid", None)
        elif "oldid" in query and (query.get("diff") == "next" or query.get("direction") in ("next", "prev")):
            raise ThreadrecError(ONLY_BY_NEIGHBOUR)
        for key, parameter in (("diff", "revids"), ("oldid", "revids"), ("curid", "pageids")):
            value = query.get(key, "0")
            if _NUMBER.fullmatch(value) and int(value):
                return {parameter: value}
            if key != "diff" and value != "0":
                raise ThreadrecError(f"{key} must be a number, and {value!r} is not")
        path = self.parts.path
        prefix = urlsplit(article_path).path.partition("$1")[0]
        if "title" in query:
            title = query["title"]
        elif "?" not in article_path and prefix != "/" and path.startswith(prefix):
            title = unquote(path.removeprefix(prefix))
        elif script := _SCRIPT.fullmatch(path):
            title = unquote(script[2] or "")
        elif prefix == "/":
            title = unquote(path[1:])
        else:
            title = unquote(variant[1]) if (variant := _VARIANT.fullmatch(path)) else ""
        if not title.strip():
            raise ThreadrecError("this URL names no page")
        return {"titles": title}


def follows_redirects(target: str) -> bool:
    """Whether a redirect at this URL or title stands for the page that it leads to."""
    return not is_url(target) or dict(parse_qsl(Address.parse(target).parts.query)).get("redirect") != "no"


def is_url(target: str) -> bool:
    return target.lower().startswith(("http://", "https://"))
