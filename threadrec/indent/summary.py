"""The edit summary of a repair."""

from collections import Counter

from threadrec.indent.findings import RULES, Repair

_LONGEST_SUMMARY = 500


def edit_summary(repair: Repair, addition: str | None) -> str:
    """The summary of a repair's edit. It links to the section, if only one changed."""
    fixed = [finding for finding in repair.findings if finding.fixed]
    counts = Counter(finding.rule for finding in fixed)
    anchors = {finding.thread for finding in fixed}
    section = anchors.pop() if len(anchors) == 1 else None
    rules = ", ".join(f"{rule} ({counts[rule]})" for rule in RULES if counts[rule])
    summary = f"Repair indentation with threadrec: {rules}" + (f"; {addition}" if addition else "")
    # A heading that the wiki would read as markup is left out, and a long one must not crowd out the rules.
    if section and len(section) <= 200 and not any(mark in section for mark in ("*/", "[[", "]]", "\n")):
        summary = f"/* {section.replace('_', ' ')} */ {summary}"
    return summary[:_LONGEST_SUMMARY]
