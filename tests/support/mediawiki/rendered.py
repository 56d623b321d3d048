"""What a reader sees in a page's HTML."""

from html.parser import HTMLParser

_BLOCKS = {
    "p",
    "div",
    "dl",
    "dd",
    "dt",
    "ul",
    "ol",
    "li",
    "br",
    "pre",
    "table",
    "tr",
    "td",
    "th",
    "blockquote",
}


class Rendered(HTMLParser):
    """`words` in order, and `numbers`: for each vote, its number and its first word.

    A numbered item that only wraps a deeper list is no vote, though it takes a number.
    """

    def __init__(self, html):
        super().__init__()
        self._text, self._counts, self._items = "", [], []
        self.feed(html)
        self.words = self._text.split()
        self.numbers = [(number, "".join(self._text[start:].split()[:1])) for number, start in self._items]

    def handle_starttag(self, tag, attributes):
        self._text += " " * (tag in _BLOCKS)
        if tag in ("ol", "ul", "dl") and self._items and not self._text[self._items[-1][1] :].strip():
            self._items.pop()
        if tag in ("ol", "ul"):
            self._counts.append(0 if tag == "ol" else None)
        elif tag == "li" and self._counts[-1] is not None:
            self._counts[-1] += 1
            self._items.append((self._counts[-1], len(self._text)))

    def handle_endtag(self, tag):
        self._text += " " * (tag in _BLOCKS)
        if tag in ("ol", "ul"):
            self._counts.pop()

    def handle_data(self, data):
        self._text += data
