"""The names of the rules that mend markup, and need no model."""

MARKUP_RULES = (
    "list-gap",
    "mixed-markers",
    "skipped-level",
    "unindented-paragraph",
    "stray-space",
    "vote-numbering",
    "nested-vote",
)
