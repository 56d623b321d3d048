"""The settings of Wikimedia's wikis that their dumps leave out."""

import re
import tomllib
from importlib.resources import files
from typing import NamedTuple

_ADDRESS = re.compile(
    r"(?:https?:)?//([a-z-]+)\.(wik(?:ipedia|tionary|ibooks|inews|iquote|isource|iversity|ivoyage))\.org/"
)


class WikiSettings(NamedTuple):
    """What is known of one wiki. The defaults stand for a wiki that is not Wikimedia's."""

    is_wikipedia: bool = False
    zone: str | None = None
    user_aliases: tuple[str, ...] = ()


def settings_of(url: str) -> WikiSettings:
    """The settings of the wiki that has a page at this URL."""
    address = _ADDRESS.match(url)
    if not address:
        return WikiSettings()
    code, family = address.groups()
    name = code.replace("-", "_") + family.removesuffix("pedia")
    known = tomllib.loads((files(__package__) / "wikimedia.toml").read_text(encoding="utf-8"))
    return WikiSettings(
        is_wikipedia=family == "wikipedia",
        zone=next((zone for zone, wikis in known["zones"].items() if name in wikis.split()), "UTC"),
        user_aliases=tuple(known["user_aliases"].get(name, ())),
    )
