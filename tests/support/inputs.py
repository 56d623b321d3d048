"""Short ways to read an input as the commands do."""

from threadrec.sources import inputs
from threadrec.sources.formats import ReadOptions


def open_page(target, **options):
    (source,) = inputs.find_sources([str(target)], options.get("wiki"))
    return inputs.open_page(source, ReadOptions(**options))


def read_discussions(path, **options):
    (source,) = inputs.find_sources([str(path)])
    return [item.labelled for item, _ in inputs.read_items(source, ReadOptions(**options))]
