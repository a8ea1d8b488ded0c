"""Prints the precision and recall of the patch guess on invented, model-labelled rules that it was not tuned on.

These are single rules in free paraphrase, so the headings and lead-ins that help in a real charter play no part.

Run: python benchmarks/lessons.py
"""

import json
from pathlib import Path

from vaultkeeper.features.purge.patches import guess_patch

HELD_OUT = Path(__file__).with_name("lessons_held_out.jsonl")
TUNING = Path(__file__).parent.parent / "training/invented-rules.jsonl"


def read_rules(path: Path) -> list[tuple[str, str]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [(rule["text"], rule["label"]) for rule in map(json.loads, filter(str.strip, lines))]


def share(part: int, whole: int) -> str:
    return f"{part / whole:.2f} ({part} of {whole})" if whole else "undefined (0 of 0)"


def main() -> None:
    rules = read_rules(HELD_OUT)
    patches = sum(label == "patch" for _, label in rules)
    guessed = [label for text, label in rules if guess_patch(text)]
    found = guessed.count("patch")
    print(f"{len(rules)} model-labelled rules, {patches} of them patches")
    print(f"precision     {share(found, len(guessed))}")
    print(f"recall        {share(found, patches)}")
    # Real files are mostly facts, so this predicts their precision better than the first figure does.
    print(f"false alarms  {share(len(guessed) - found, len(rules) - patches)}")
    tuned_on = {text for text, _ in read_rules(TUNING)}
    if seen := sum(text in tuned_on for text, _ in rules):
        print(f"{seen} of these rules are also in the tuning data, which flatters the figures.")


if __name__ == "__main__":
    main()
