"""Flat discussions, with one reader for each format."""
