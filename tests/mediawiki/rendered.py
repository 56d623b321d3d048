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
    """`words` in order, and `numbers`: for each numbered item, its number and its first word."""

    def __init__(self, html):
        super().__init__()
        self._text, self._counts, self._items = "", [], []
        self.feed(html)
        self.words = self._text.split()
        self.numbers = [(number, self._text[start:].split()[0]) for number, start in self._items]

    def handle_starttag(self, tag, attributes):
        self._text += " " * (tag in _BLOCKS)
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
