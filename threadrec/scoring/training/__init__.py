"""Threads to a model. Importing this loads scikit-learn, which scoring never needs."""

from threadrec.scoring.training.trainer import STAGES, train

__all__ = ["STAGES", "train"]
