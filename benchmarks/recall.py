"""Times the whole `vaultkeeper recall` command on 12,000 and on 100,000 archived entries.

Run: python benchmarks/recall.py
"""

import datetime
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from vaultkeeper.note.archive import Archive, batch_head

SIZES = (12_000, 100_000)
ROUNDS = 11
PER_DAY = 30
QUERIES = ("plumber", "checked", "checked daily report", "when did the plumber check word1 word20 word300", "보일러를")


def write_vault(root: Path, entries: int) -> None:
    """Every entry holds "checked daily report" and 보일러, and 12 words of 5,000 in a Zipf distribution."""
    chance = random.Random(0)
    vocabulary = [f"word{rank}" for rank in range(1, 5001)]
    drawn = chance.choices(vocabulary, [1 / rank for rank in range(1, 5001)], k=12 * entries)
    days: dict[datetime.date, list[str]] = {}
    for number in range(entries):
        day = datetime.date(2016, 1, 1) + datetime.timedelta(number // PER_DAY)
        words = drawn[12 * number : 12 * number + 12] + ["plumber"] * (number == 19)
        days.setdefault(day, []).append(f"- {day}: checked daily report, 보일러가 {' '.join(words)}.\n")
    archive = Archive("Memory archive", "luna", "notes.md")
    (root / archive.folder).mkdir(parents=True)
    (root / "notes.md").write_text("# Luna\n")
    (root / "vaultkeeper.yaml").write_text("agents: {luna: {notes: notes.md}}\n")
    for rotation, (day, lines) in enumerate(days.items(), 1):
        month = f"{day:%Y-%m}"
        with open(root / archive.note(month), "a", encoding="utf-8") as note:
            head = "" if note.tell() else archive.head(month)
            note.write(f"{head}\n{batch_head(rotation, len(lines), 'Log', None, chr(10))}{''.join(lines)}")


def seconds(vault: Path, query: str) -> float:
    start = time.perf_counter()
    answer = subprocess.check_output([sys.executable, "-m", "vaultkeeper", "recall", "--json", query, vault])
    elapsed = time.perf_counter() - start
    if not json.loads(answer)["results"]:
        raise SystemExit(f"Nothing was found for {query}.")
    return elapsed


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["VAULTKEEPER_STATE_DIR"] = f"{folder}/state"
        vaults = [Path(folder, str(size)) for size in SIZES]
        for vault, size in zip(vaults, SIZES, strict=True):
            write_vault(vault, size)
            print(f"First search of {size:,} entries, which builds the index: {seconds(vault, 'plumber'):.1f} s")
        print(f"\n| query | {SIZES[0]:,} entries | {SIZES[1]:,} entries | ratio |\n|---|---:|---:|---:|")
        for query in QUERIES:
            rounds = [[seconds(vault, query) for vault in vaults] for _ in range(ROUNDS)]
            small, large = map(statistics.median, zip(*rounds, strict=True))
            print(f"| {query} | {small * 1000:.0f} ms | {large * 1000:.0f} ms | {large / small:.2f} |")


if __name__ == "__main__":
    main()
