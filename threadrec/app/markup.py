"""HTML built as a tree, so that text can only ever be text."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, tostring

from threadrec.text import storable

Content = Element | str | None


def tag(selector: str, *content: Content, **attributes: str | bool | None) -> Element:
    """`tag("p.note.small", "text", aria_label="…")`. None and False leave out content or an attribute."""
    name, *classes = selector.split(".")
    element = Element(name)
    if classes := [*filter(None, classes)]:
        element.set("class", " ".join(classes))
    for key, value in attributes.items():
        if value is not None and value is not False:
            element.set(key.replace("_", "-"), "" if value is True else storable(value))
    for item in content:
        if isinstance(item, Element):
            element.append(item)
        elif item and len(element):
            element[-1].tail = (element[-1].tail or "") + storable(item)
        elif item:
            element.text = (element.text or "") + storable(item)
    return element


def html(elements: Iterable[Element]) -> str:
    return "\n".join(tostring(element, encoding="unicode", method="html") for element in elements)
