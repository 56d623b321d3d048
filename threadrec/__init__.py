"""Work out who answers whom on a talk page, and repair its indentation.

The names in `__all__` are the public API. Everything else may change between releases.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadrec.api.repairing import fix_indent
    from threadrec.api.trees import read, reconstruct
    from threadrec.discussion import Evidence, ReplyTree, Thread, Turn
    from threadrec.errors import ThreadrecError
    from threadrec.export.graphs import reply_graph, user_graph
    from threadrec.indent.findings import RULES, Finding, Repair
    from threadrec.scoring.model import Model, load_model

__all__ = [
    "RULES",
    "Evidence",
    "Finding",
    "Model",
    "Repair",
    "ReplyTree",
    "Thread",
    "ThreadrecError",
    "Turn",
    "fix_indent",
    "load_model",
    "read",
    "reconstruct",
    "reply_graph",
    "user_graph",
]

if not TYPE_CHECKING:
    # Names load on first use, lightest module first, so that the command line starts quickly.
    _MODULES = (
        "errors",
        "discussion",
        "indent.findings",
        "export.graphs",
        "scoring.model",
        "api.repairing",
        "api.trees",
    )

    def __getattr__(name: str) -> object:
        for module in _MODULES if name in __all__ else ():
            if found := getattr(importlib.import_module(f"{__name__}.{module}"), name, None):
                return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
