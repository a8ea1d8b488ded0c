"""What vaultkeeper keeps, brings back and notices in public memory files, beside blind cuts and BM25.

Run: python benchmarks/real_files.py CLONES [keeping] [recalling] [damage] [--model NAME]
Exits 1 if vaultkeeper loses a line, or `undo` does not return one.

The files are not ours to ship. Each is read by its blob id from `CLONES/OWNER+NAME`, which is cloned if it is missing,
unless a copy lies in CLONES as a `.md` file. real_files.json has their model-labelled lines and model-written messages.
Nothing is tuned on them: if you read their misses in order to change the product, label new files.
"""

import argparse
import hashlib
import json
import logging
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from click.testing import CliRunner
from locomo import bm25

import vaultkeeper.cli

LABELS = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))
BUDGET = 8000
ROUNDS = 3
DELETIONS = 8  # from each file
LINK_TARGET = re.compile(r"\]\([^)\n]*\)|\[\[[^]\n]*\]\]")
LIST_MARK = re.compile(r"^\s*([-*+]|\d+[.)])\s+", re.MULTILINE)


class File(NamedTuple):
    text: str
    labels: dict

    def lines(self, numbers: list[int]) -> list[str]:
        every = self.text.split("\n")
        return [every[number - 1] for number in numbers if every[number - 1].strip()]


def read_files(clones: Path) -> Iterator[File]:
    copies = {}
    for path in clones.glob("*.md"):
        data = path.read_bytes()
        copies[hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()] = data
    for labels in LABELS["files"]:
        data = copies.get(labels["blob"])
        if data is None:
            clone = clones / labels["repo"].replace("/", "+")
            if not clone.exists():
                subprocess.run(["git", "clone", "--bare", f"https://github.com/{labels['repo']}", clone], check=True)
            data = subprocess.check_output(["git", "--git-dir", clone, "cat-file", "blob", labels["blob"]])
        yield File(data.decode(), labels)


def plain(text: str) -> str:
    """Without what a move may change: list marks, spacing and the targets of links."""
    return " ".join(LIST_MARK.sub("", LINK_TARGET.sub("", text.removeprefix("\ufeff"))).split())


def count_in(text: str, lines: list[str]) -> int:
    words = plain(text)
    return sum(plain(line) in words for line in lines)


class Trial:
    """A vault of one agent. Commands run in this process, since starting one for each would take most of the time."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def write(self, name: str, text: str) -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        os.utime(path, (time.time() - 60,) * 2)  # or a pass would wait for its writer to finish

    def call(self, *arguments: str) -> str:
        result = CliRunner().invoke(vaultkeeper.cli.app, [*arguments, str(self.root)], catch_exceptions=False)
        if result.exit_code:
            raise SystemExit(f"`{arguments[0]}` exited with {result.exit_code}: {result.output}")
        return result.stdout

    def run(self) -> dict:
        return json.loads(self.call("run", "--json"))

    def undo_all(self) -> None:
        try:
            while True:
                self.call("undo")
        except vaultkeeper.VaultkeeperError as error:
            if "nothing to undo" not in str(error):
                raise

    def notes(self) -> str:
        return (self.root / "notes.md").read_bytes().decode()

    def archive(self) -> str:
        return "\n".join(path.read_bytes().decode() for path in self.root.glob("Memory archive/*/[!.]*.md"))


@contextmanager
def trial_with(notes: str, settings: dict, model: str | None = None) -> Iterator[Trial]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["VAULTKEEPER_STATE_DIR"] = f"{folder}/state"
        trial = Trial(Path(folder, "vault"))
        agents = {"agent": {"notes": "notes.md", **settings}}
        config = {"alerts": {"desktop": False}, "search_model": model, "agents": agents}
        trial.write("vaultkeeper.yaml", json.dumps(config))
        trial.write("notes.md", notes)
        yield trial


def print_table(title: str, totals: Counter, rows: dict[str, Counter]) -> None:
    print(f"\n| {title} | " + " | ".join(f"{name}, of {total:,}" for name, total in totals.items()) + " |")
    print("|---|" + "---:|" * len(totals))
    for method, counts in rows.items():
        print(f"| {method} | " + " | ".join(f"{counts[name]:,}" for name in totals) + " |", flush=True)


def results(text: str, trial: Trial) -> Iterator[tuple[str, str, str]]:
    """The method, the text that it leaves, and the archive."""
    yield "`text[-8000:]`", text[-BUDGET:], ""
    yield "`text[:8000]`", text[:BUDGET], ""
    yield "`budget_notes`", vaultkeeper.budget_notes(text, BUDGET), ""
    report = trial.run()
    yield "`run`", trial.notes(), trial.archive()
    for _ in range(ROUNDS):
        if len(trial.notes()) > BUDGET and any(each["suggested"] for each in report["proposals"]):
            trial.call("accept", "suggested")
            report = trial.run()
    yield "`accept suggested`", trial.notes(), trial.archive()
    cut = vaultkeeper.budget_notes(trial.notes(), BUDGET)
    yield "`accept suggested`, then `budget_notes`", cut, trial.archive()


def keeping(files: list[File]) -> bool:
    """Whether no line was lost, and all came back."""
    totals = Counter()
    rows = defaultdict(Counter)
    not_returned = 0
    for file in files:
        rules = file.lines(file.labels["rules"])
        needed = file.lines(file.labels["needed"])
        every = [line for line in file.text.splitlines() if line.strip()]
        totals.update({"fit": 1, "rules": len(rules), "needed": len(needed), "absent": len(every)})
        with trial_with(file.text, {"budget": BUDGET}) as trial:
            for method, left, stored in results(file.text, trial):
                rows[method]["fit"] += len(left) <= BUDGET
                rows[method]["rules"] += count_in(left, rules)
                rows[method]["needed"] += count_in(left, needed)
                rows[method]["absent"] += len(every) - count_in(f"{left}\n{stored}", every)
            trial.undo_all()
            not_returned += (Counter(every) - Counter(trial.notes().splitlines())).total()
    print_table("method", totals, rows)
    print(f"\n`undo` returned {totals['absent'] - not_returned:,} of {totals['absent']:,} lines, letter for letter.")
    return not (not_returned or rows["`run`"]["absent"] or rows["`accept suggested`"]["absent"])


def added_texts(trial: Trial, index: sqlite3.Connection, message: str) -> dict[str, str]:
    without = vaultkeeper.get_context(trial.root).text
    added = vaultkeeper.get_context(trial.root, query=message).text.removeprefix(without)
    return {"BM25": bm25(index, message), "vaultkeeper": added}


def recalling(files: list[File], model: str | None) -> None:
    """The whole file is a searched note, so the result does not depend on what a tidy would move."""
    totals = Counter()
    rows = defaultdict(Counter)
    for file in files:
        index = sqlite3.connect(":memory:")
        index.execute("CREATE VIRTUAL TABLE log USING fts5(line, tokenize='porter')")
        index.executemany("INSERT INTO log VALUES (?)", [[line] for line in file.text.splitlines(keepends=True)])
        with trial_with("## Decisions\n\n- No sailing in fog.\n", {"search": ["Older"]}, model) as trial:
            trial.write("Older/Memory.md", file.text)
            trial.call("trust", "--yes")
            trial.call("recall", "builds the index")
            for message in file.labels["messages"]:
                totals["answered"] += 1
                for method, added in added_texts(trial, index, message["text"]).items():
                    rows[method]["answered"] += count_in(added, file.lines(message["answer"])) > 0
            for kind in ("small_talk", "coding"):
                column = f"text added to {kind.replace('_', ' ')}"
                for text in LABELS[kind]:
                    totals[column] += 1
                    for method, added in added_texts(trial, index, text).items():
                        rows[method][column] += bool(added)
    print_table("method", totals, rows)


def after_deleting(text: str, line: str) -> dict[str, bool]:
    with trial_with(text, {"budget": 10 * BUDGET}) as trial:
        trial.run()
        lines = trial.notes().split("\n")
        lines.remove(line)
        trial.write("notes.md", "\n".join(lines))
        report = trial.run()
        is_archived = count_in(trial.archive(), [line]) == 1
        offers = [each["id"] for each in report["proposals"] if each["kind"] == "put_back"]
        if offers:
            trial.call("accept", ",".join(offers))
        return {
            "a problem": any(each["code"] == "durable_lost" for each in report["problems"]),
            "put back": count_in(trial.notes(), [line]) == 1,
            "in the archive": is_archived,
        }


def damage(files: list[File]) -> None:
    """Rule lines from all over each file are deleted, each from a fresh copy. One that the file repeats is no loss."""
    totals = Counter()
    found = Counter()
    for file in files:
        words = plain(file.text)
        rules = [line for line in file.lines(file.labels["rules"]) if words.count(plain(line)) == 1]
        count = min(DELETIONS, len(rules))
        for place in range(count):
            for name, is_so in after_deleting(file.text, rules[place * len(rules) // count]).items():
                totals[name] += 1
                found[name] += is_so
    print_table("change", totals, {"a rule line is deleted": found})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clones", type=Path)
    parser.add_argument("parts", nargs="*", help="keeping, recalling or damage; all of them by default")
    parser.add_argument("--model", help="a value for search_model")
    options = parser.parse_args()
    known = {"keeping", "recalling", "damage"}
    parts = set(options.parts) or known
    if unknown := parts - known:
        parser.error(f"there is no part {min(unknown)}")
    logging.getLogger("vaultkeeper").setLevel(logging.ERROR)  # the cuts are the point here
    files = list(read_files(options.clones))
    is_whole = True
    if "keeping" in parts:
        is_whole = keeping(files)
    if "recalling" in parts:
        recalling(files, options.model)
    if "damage" in parts:
        damage(files)
    return int(not is_whole)


if __name__ == "__main__":
    sys.exit(main())
