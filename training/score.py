"""Prints how right the patch guesses are on public charters that the weights were not fitted on.

Run: python training/score.py CLONES
"""

import sys
from pathlib import Path

from charters import read_charters

from vaultkeeper.features.purge.patches import classify
from vaultkeeper.note.passages import read_passages


def main() -> None:
    charters = list(read_charters("held-out.jsonl", Path(sys.argv[1])))
    guessed = [
        charter.count(lesson.passage)
        for charter in charters
        for lesson in classify("charter.md", read_passages(charter.text))
        if lesson.kind == "patch"
    ]
    right, wrong = map(sum, zip(*guessed, strict=True))
    patches, facts = (sum(len(each.patch_lines) for each in charters), sum(len(each.fact_lines) for each in charters))
    print(f"{len(charters)} charters, with {patches} patch lines and {facts} fact lines")
    print(f"precision {right / (right + wrong):.2f} ({right} of {right + wrong}), recall {right / patches:.2f}")


if __name__ == "__main__":
    main()
