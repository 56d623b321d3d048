"""Labelled threads to a model. It needs scikit-learn, which scoring never loads."""
