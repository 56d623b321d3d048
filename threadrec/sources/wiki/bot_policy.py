"""The pages that an unattended edit leaves alone. Wikis state these rules but do not enforce them."""

import re
from dataclasses import dataclass

import mwparserfromhell

from threadrec.sources.pages import Page
from threadrec.text import title_key

_USER_TALK = 3
_NOBOTS = ("nobots", "nobot", "no bots")
_TOOL = "threadrec"
DEFAULT_THROTTLE = 10.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Saving:
    """What the options of `--save` ask for."""

    yes: bool = False
    summary: str | None = None
    throttle: float | None = None
    include_archives: bool = False
    include_user_talk: bool = False


def is_user_talk(page: Page) -> bool:
    return page.namespace == _USER_TALK


def is_archive(page: Page) -> bool:
    subpage = (page.title or "").partition("/")[2].lower()
    if any(word in subpage for word in page.language.archive_words):
        return True
    return any(name in page.language.archive_templates for name, _ in _templates(page))


def excludes_bot(page: Page, account: str) -> bool:
    """Whether `{{nobots}}` or `{{bots}}` shuts out this account, or this tool by its name."""
    ours = {title_key(account), _TOOL, "all"}
    for name, arguments in _templates(page):
        if name != "bots" and name not in _NOBOTS:
            continue
        allowed, denied = (
            {title_key(bot) for bot in arguments.get(key, "").split(",")} for key in ("allow", "deny")
        )
        if ours & denied or arguments.get("optout", "").lower() == "all":
            return True
        if (name in _NOBOTS or "allow" in arguments) and not ours & allowed:
            return True
    return False


def _templates(page: Page) -> list[tuple[str, dict[str, str]]]:
    """The page's templates with their arguments. One in a comment or `<nowiki>` does not count."""
    code = mwparserfromhell.parse(page.text, skip_style_tags=True)
    return [
        (
            page.language.template_key(_bare(template.name)),
            {_bare(each.name).lower(): _bare(each.value) for each in template.params},
        )
        for template in code.ifilter_templates()
    ]


def _bare(code: object) -> str:
    return re.sub(r"<!--.*?-->", "", str(code), flags=re.DOTALL).strip()
