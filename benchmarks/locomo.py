"""How often a prompt holds the evidence for a question of LoCoMo, beside keeping the tail and BM25.

Run: python benchmarks/locomo.py LOCOMO10_JSON [NUMBER...] [--model NAME]

The data is data/locomo10.json of github.com/snap-research/locomo. Its licence is CC BY-NC 4.0, so it is not included.
Each conversation becomes a dated log of its turns, and another of the facts that the authors drew from them.
"""

import argparse
import datetime
import json
import logging
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

import vaultkeeper

BUDGET = 8000
ROOM = 2000
UNANSWERABLE = 5  # a category of questions
TURN = re.compile(r"D\d+:\d+")


def logs(conversation: dict) -> dict[str, dict[str, list[str]]]:
    """By form, each entry with the turns that it tells of."""
    talk = conversation["conversation"]
    found = {"facts": defaultdict(list), "turns": defaultdict(list)}
    number = 1
    while turns := talk.get(f"session_{number}"):
        day = datetime.datetime.strptime(talk[f"session_{number}_date_time"], "%I:%M %p on %d %B, %Y").date()
        for turn in turns:
            found["turns"][entry(day, f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}")] += [
                turn["dia_id"]
            ]
        for facts in conversation["observation"][f"session_{number}_observation"].values():
            for fact, source in facts:
                found["facts"][entry(day, fact)] += TURN.findall(str(source))
        number += 1
    return found


def entry(day: datetime.date, text: str) -> str:
    return f"- {day}: {' '.join(text.split())}\n"


def keep(vault: Path, log: str, model: str | None) -> None:
    vault.mkdir()
    (vault / "notes.md").write_text(f"## Session log\n\n{log}", encoding="utf-8")
    config = {"alerts": {"desktop": False}, "agents": {"agent": {"notes": "notes.md", "budget": BUDGET}}}
    (vault / "vaultkeeper.yaml").write_text(json.dumps({**config, "search_model": model}))
    for command in (["trust", "--yes"], ["recall", "fetches the model"], ["run"], ["recall", "builds the index"]):
        subprocess.run([sys.executable, "-m", "vaultkeeper", *command, vault], check=True, capture_output=True)


def bm25(index: sqlite3.Connection, question: str) -> str:
    words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
    text = ""
    for (line,) in index.execute("SELECT line FROM log WHERE log MATCH ? ORDER BY rank", [words]):
        if len(text + line) <= ROOM:
            text += line
    return text


def score(vault: Path, log: dict[str, list[str]], questions: list[dict], results: dict[str, list[bool]]) -> None:
    """BM25 gets the same notes, and the same room for the entries that left them."""
    notes = vaultkeeper.get_context(vault).text
    index = sqlite3.connect(":memory:")
    index.execute("CREATE VIRTUAL TABLE log USING fts5(line, tokenize='porter')")
    index.executemany("INSERT INTO log VALUES (?)", [[line] for line in log if line not in notes])
    for each in questions:
        turns = set(TURN.findall(str(each["evidence"])))
        evidence = [line for line, told in log.items() if turns.intersection(told)]
        if not evidence or each["category"] == UNANSWERABLE:
            continue
        prompts = {
            "keeping the tail": "".join(log)[-BUDGET - ROOM :],
            "BM25": notes + bm25(index, each["question"]),
            "vaultkeeper": vaultkeeper.get_context(vault, query=each["question"]).text,
        }
        for method, prompt in prompts.items():
            results[method].append(any(line in prompt for line in evidence))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("numbers", type=int, nargs="*", default=range(5, 10), help="0 to 4 were used in tuning")
    parser.add_argument("--model", help="a value for search_model")
    options = parser.parse_args()
    conversations = json.loads(options.data.read_text(encoding="utf-8"))
    logging.getLogger("vaultkeeper").setLevel(logging.ERROR)
    results = {"facts": defaultdict(list), "turns": defaultdict(list)}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["VAULTKEEPER_STATE_DIR"] = f"{folder}/state"
        for number in options.numbers:
            for form, log in logs(conversations[number]).items():
                vault = Path(folder, f"{form} {number}")
                keep(vault, "".join(log), options.model)
                score(vault, log, conversations[number]["qa"], results[form])
    counts = [len(each["BM25"]) for each in results.values()]
    print(f"| method | facts, {counts[0]} questions | turns, {counts[1]} questions | mean |\n|---|---:|---:|---:|")
    for method in results["facts"]:
        facts, turns = (mean(each[method]) for each in results.values())
        print(f"| {method} | {facts:.1%} | {turns:.1%} | {(facts + turns) / 2:.1%} |")


if __name__ == "__main__":
    main()
