"""Work out who answers whom in a discussion, and repair the indentation of talk pages.

The names in `__all__` are the public API. Everything else may change between releases.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadrec.api.exporting import draw, rows
    from threadrec.api.learning import evaluate, text_pairs, train
    from threadrec.api.loading import load, read
    from threadrec.api.repairing import fix_indent
    from threadrec.api.trees import ThreadScores, reconstruct, score
    from threadrec.discussion import Evidence, ReplyTree, Thread, Turn
    from threadrec.errors import ThreadrecError
    from threadrec.evaluation.report import Report
    from threadrec.export.graphs import reply_graph, user_graph
    from threadrec.export.pages import CorpusThread
    from threadrec.indent.findings import RULES, Finding, Repair
    from threadrec.scoring.model import Model, load_model
    from threadrec.training.estimator import LexicalPairClassifier

__all__ = [
    "RULES",
    "CorpusThread",
    "Evidence",
    "Finding",
    "LexicalPairClassifier",
    "Model",
    "Repair",
    "ReplyTree",
    "Report",
    "Thread",
    "ThreadScores",
    "ThreadrecError",
    "Turn",
    "draw",
    "evaluate",
    "fix_indent",
    "load",
    "load_model",
    "read",
    "reconstruct",
    "reply_graph",
    "rows",
    "score",
    "text_pairs",
    "train",
    "user_graph",
]

if not TYPE_CHECKING:
    # Names load on first use, so that the command line starts quickly.
    _MODULES = {
        "api.exporting": ("draw", "rows"),
        "api.learning": ("evaluate", "text_pairs", "train"),
        "api.loading": ("load", "read"),
        "api.repairing": ("fix_indent",),
        "api.trees": ("ThreadScores", "reconstruct", "score"),
        "discussion": ("Evidence", "ReplyTree", "Thread", "Turn"),
        "errors": ("ThreadrecError",),
        "evaluation.report": ("Report",),
        "export.graphs": ("reply_graph", "user_graph"),
        "export.pages": ("CorpusThread",),
        "indent.findings": ("RULES", "Finding", "Repair"),
        "scoring.model": ("Model", "load_model"),
        "training.estimator": ("LexicalPairClassifier",),
    }

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
