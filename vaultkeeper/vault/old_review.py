"""The purge review as versions 1 and 2 wrote it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.text import digest
from vaultkeeper.note.passages import Passage, lesson_id

_OLD_BOX = re.compile(r"([ \t>]*+[-*+] \[.\] .*?) · .*\^([0-9a-f]{4}-[0-9a-f]{8}(?:-\d+)?)\b")


def migrated_review(text: str) -> str:
    """Version 2 had a box for each rule or run of rules in each file, with a block id. It keeps its own ticks."""
    if "\nwritten: " not in text[: body_start(text)]:
        return text
    lines = []
    mark = ""
    for line in text.split("\n"):
        if line.startswith("#"):
            mark = " *(suggested)*" if "# Tagged as patches" in line else ""
        if box := _OLD_BOX.match(line):
            line = f"{box[1]}{mark} `{digest(box[2], 6)}`"
        lines.append(line)
    return "\n".join(lines)


def boxes_of_old_review(
    text: str, agent_key: str, path: str, lessons: Iterable[Passage], in_runs: Sequence[Passage]
) -> dict[str, tuple[Passage, ...]]:
    """What each box of a migrated review may stand for, by its id. `in_runs` are the patches and the blocks."""
    units: list[tuple[Passage, ...]] = [(each,) for each in lessons]
    for length in {box.count("\n    - ") + 1 for box in text.split("\n- [")} - {1}:
        units += [tuple(in_runs[start : start + length]) for start in range(len(in_runs) - length + 1)]
    found: dict[str, tuple[Passage, ...]] = {}
    copies: Counter[str] = Counter()
    for unit in units:
        text_id = lesson_id(path, "".join(each.text for each in unit))
        found[f"{text_id}-{copies[text_id]}".removesuffix("-0")] = unit
        copies[text_id] += 1
    for passage in lessons:
        if passage.uncut != passage.text:  # version 1 took it for one lesson with its neighbours
            text_id = lesson_id(path, passage.uncut)
            earlier = found.get(text_id, ())
            if not earlier or earlier[-1].end == passage.start:
                found[text_id] = (*earlier, passage)
    return {digest(f"{agent_key}-{text_id}", 6): unit for text_id, unit in found.items()}
