"""How a wiki can reach whoever runs threadrec. Wikimedia's user-agent policy asks for that."""

import os
from contextlib import suppress

from threadrec.errors import ThreadrecError
from threadrec.sources.wiki.address import Address

HOW_TO_SET = "set THREADREC_CONTACT to your email address or the URL of your user page"


def environment_account() -> str | None:
    """The account of THREADREC_USERNAME: `Ada` for the bot password `Ada@threadrec`."""
    return os.environ.get("THREADREC_USERNAME", "").partition("@")[0].strip() or None


def has_contact() -> bool:
    return bool(os.environ.get("THREADREC_CONTACT") or environment_account())


def contact_for(wiki: Address, account: str | None) -> str | None:
    """THREADREC_CONTACT, or else the account's user page on the wiki that it is for."""
    if given := os.environ.get("THREADREC_CONTACT"):
        return given
    with suppress(ThreadrecError):
        wiki = Address.parse(os.environ.get("THREADREC_LOGIN_WIKI", ""))
    return account and f"{wiki.origin}/wiki/User:{account.replace(' ', '_')}"
