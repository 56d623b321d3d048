"""The features, each named `group.what`. A released one never changes meaning: add a new one instead."""
