"""Threads to a probability for each candidate parent."""
