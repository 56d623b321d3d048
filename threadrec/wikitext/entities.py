"""HTML entities."""

import html
import re

_OVERLONG = re.compile(r"&(?=#[0-9]{20})")  # Python refuses to convert a number of thousands of digits


def unescape(text: str) -> str:
    return html.unescape(_OVERLONG.sub("&amp;", text)) if "&" in text else text
