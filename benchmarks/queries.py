"""How well a message brings older memory back. Each memory file is one agent's topic note.

Run: python benchmarks/queries.py [FOLDER]. Without a folder of memory files it uses the manual's pages.
"""

import os
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from vaultkeeper import get_context, recall
from vaultkeeper.features.recall.passages import searched_passages
from vaultkeeper.language.search_words import plain_words
from vaultkeeper.markdown.text import body

PER_FILE = 15
SMALL_TALK = (
    "Hey, anybody home?", "brilliant, cheers", "Right, off to lunch", "How has your week been?", "haha fair enough",
    "Give me a fun fact", "It's pouring with rain here", "That works for me", "Oops, my mistake", "still with me?",
    "Enjoy the holidays", "I need a coffee", "no thanks", "What do you mean?", "go on",
    "You're a star", "See you on the other side", "Buenas noches, amigo", "辛苦了,明天见", "오늘도 수고했어요",
)  # fmt: skip


def added(vault: Path, message: str) -> str:
    return get_context(vault, query=message).text.partition('<layer name="recalled">')[2]


def measure(file: Path, vault: Path, tally: Counter[str]) -> None:
    text, chance = body(file.read_text(encoding="utf-8", errors="replace")), random.Random(0)
    (vault / "Memory archive/assistant").mkdir(parents=True)
    (vault / "Memory archive/assistant/assistant topic All.md").write_text(text, encoding="utf-8")
    (vault / "notes.md").write_text("- Be kind.\n")
    recall("", vault)
    passages = [each.text for each in searched_passages(text)[1] if len(plain_words(each.text)) >= 5]
    counts = Counter(word for passage in passages for word in set(plain_words(passage)))
    for passage in chance.sample(passages, min(len(passages), PER_FILE)):
        rare = sorted(dict.fromkeys(plain_words(passage)), key=lambda word: counts[word])[:3]
        line = next(line for line in passage.split("\n") if rare[0] in plain_words(line))
        tally["asked"] += 1
        tally["found"] += line.strip()[:200] in added(vault, f"What do you know about {' '.join(rare)}?")
    tally["chats"] += len(SMALL_TALK)
    tally["quiet"] += sum(not added(vault, message) for message in SMALL_TALK)


def main() -> None:
    files, tally = sorted(Path(sys.argv[1] if sys.argv[1:] else "docs").glob("*.md")), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["VAULTKEEPER_STATE_DIR"] = f"{scratch}/state"
        for file in files:
            measure(file, Path(scratch, file.stem), tally)
    print(f"{len(files)} files. Three rare words found their passage {tally['found']} times in {tally['asked']}.")
    print(f"Small talk added nothing {tally['quiet']} times in {tally['chats']}.")


if __name__ == "__main__":
    main()
