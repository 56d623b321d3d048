"""The cues. Each is named `group.what`. A released cue never changes meaning: add a new one instead."""
