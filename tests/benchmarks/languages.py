"""In each language, the share of the lines that end in a signature's time that also end a turn.

    python tests/benchmarks/languages.py FOLDER

FOLDER has a folder of *.wiki files for each language code.
Exits 1 if a share is under 97%, or a word changes.
"""

import re
import sys
from pathlib import Path

from threadrec import fix_indent

TARGET = 0.97
# Independent of the language files: a digit, a zone, and at most closing markup.
SIGNED = re.compile(r"\d\W{0,3}\((?:UTC|CES?T)\)(?:\s|</\w+>|[.)\u200e]|'')*$")


def words(text):
    return re.sub(r"(?m)^[:*# \t]+", "", text).split()


def main(folder):
    passed = True
    print("language  pages  detected  signed lines  end a turn  repaired  words changed")
    for language in sorted(path for path in Path(folder).iterdir() if path.is_dir()):
        pages = detected = signed = ended = repaired = changed = 0
        for path in language.glob("*.wiki"):
            text = path.read_bytes().decode()
            repair = fix_indent(text)
            lines = {number for number, line in enumerate(text.split("\n"), 1) if SIGNED.search(line)}
            pages += 1
            detected += all(thread.language == language.name for thread in repair.threads)
            signed += len(lines)
            ended += len(lines & {turn.last_line for thread in repair.threads for turn in thread.turns})
            repaired += repair.text != text
            changed += words(repair.text) != words(text)
        share = ended / signed
        print(f"{language.name:8} {pages:6} {detected:9} {signed:13} {share:11.1%} {repaired:9} {changed:14}")
        passed &= share >= TARGET and not changed
    return not passed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
