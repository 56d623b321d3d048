"""Reviewing a repair in the browser."""
