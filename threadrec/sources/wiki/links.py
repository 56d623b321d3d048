"""Links that only the wiki can explain: to a revision, a comment, or a section by its old anchor."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from threadrec.sources.pages import Page
from threadrec.sources.wiki.client import ApiError, Client
from threadrec.text import title_key

_REVISION_LINK = re.compile(r"([^:]+):([^/]+)(?:/[0-9]+)?/([0-9]+)")
_PERMALINK = re.compile(r"[ch]-.+-(?:\d{14}|\d{4}-\d\d-\d\dT)")
_PERMALINK_HEADING = re.compile(r"h-(.+?)(?:-\d{14}|-\d{4}-\d\d-\d\dT[\d:.]+Z)?")


def linked_revision(key: dict[str, str], site: dict[str, Any]) -> dict[str, str]:
    """The API parameter `key`, with a title such as `Special:PermanentLink/7` turned into its revision."""
    link = _REVISION_LINK.fullmatch(key.get("titles", "").replace(" ", "_"))
    aliases = (each["alias"] for each in site["namespacealiases"] if each["id"] == -1)
    names = ["Special", site["namespaces"]["-1"]["name"], *aliases]
    if not link or title_key(link[1]) not in map(title_key, names):
        return key
    for special in site["specialpagealiases"]:
        if special["realname"] in ("PermanentLink", "Diff") and link[2] in special["aliases"]:
            return {"revids": link[3]}
    return key


def linked_section(anchor: str, page: Page, client: Client) -> str | None:
    """The anchor of the heading that a link's anchor stands for, or None for the whole page."""
    if anchor in ("", "top"):
        return None
    if _PERMALINK.match(anchor):
        with suppress(ApiError):  # The wiki has no DiscussionTools.
            found = client.call("discussiontoolspageinfo", oldid=page.revision_id, prop="threaditemshtml")
            for heading in found["threaditemshtml"]:
                if _holds(heading, anchor):
                    return name[1] if (name := _PERMALINK_HEADING.fullmatch(heading["id"])) else "top"
    # Links from before 2017 write %C3%A4 as .C3.A4.
    decoded = unquote(re.sub(r"\.(?=[0-9A-F]{2})", "%", anchor))
    is_old = anchor.replace("_", " ") not in page.text and decoded.replace("_", " ") in page.text
    return decoded if is_old else anchor


def _holds(item: dict[str, Any], anchor: str) -> bool:
    pending = [item]
    while pending:
        if (item := pending.pop())["id"] == anchor:
            return True
        pending += item["replies"]
    return False
