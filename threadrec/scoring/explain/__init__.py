"""The evidence for a parent, as facts that a person can check."""
