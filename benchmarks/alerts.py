"""Counts the alerts of six months with thirteen agents. The passes are real, and the clock is passed in.

Nine agents are used daily and four monthly. One agent's weekly digest stops for five weeks, and another's durable
text grows until it is cut. The owner answers nothing.

Then the same again with an owner who ticks the remedies once a week, and uses no terminal. A pass follows the ticks,
as under a watcher. Here the digest's job stops for good, three more layers give nothing, rulings are logged, a
paused agent is used, and the model changes.

Run: python benchmarks/alerts.py
Exits 1 if more than 12 alerts are sent besides the summaries, or if the digest or the first cut is not among them;
or if that owner meets a problem with no remedy, more than 15 boxes outside the folds, or a problem at the end.
"""

import json
import os
import random
import re
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from vaultkeeper.config.settings import REVIEW_NOTE
from vaultkeeper.daemon.alerts import findings_of
from vaultkeeper.daemon.delivery import Channel, Delivery
from vaultkeeper.features.activity.signs import record_use
from vaultkeeper.keeper.run import Watching, run_pass
from vaultkeeper.report import Report, Watcher
from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import DAY, day

DAYS, MOST_ALERTS = 182, 12
DAILY = ["pilot", "cook", "purser", "bosun", "clerk", "porter", "steward", "lookout", "rigger"]
MONTHLY = ["auditor", "painter", "surveyor", "diver"]
DIGEST_READER, NO_DIGEST = "cook", range(60, 95)
HOARDER = "pilot"
STATUS = "Memory status.md"
MOST_BOXES = 15
MODEL_CHANGE = 100
FOLD = re.compile(r"^((?:> )*>) \[!\w+\]-.*(?:\n\1.*)*", re.MULTILINE)


class Sent(NamedTuple):
    day: int
    title: str
    body: str


def watched_pass(root: Path, now: float) -> Report:
    return run_pass(Vault.open(root), now, watching=Watching(Watcher("id", "host", now), lambda _: False)).report


class Fleet:
    def __init__(self, root: Path, now: float) -> None:
        self.root, self._random = root, random.Random(1)
        agents: dict[str, dict[str, object]] = {name: {"notes": f"{name}/notes.md"} for name in DAILY + MONTHLY}
        agents[DIGEST_READER]["layers"] = {"weekly digest": {"path": "Digests/*.md", "every": "7d"}}
        self._write("vaultkeeper.yaml", json.dumps({"alerts": {"desktop": False}, "agents": agents}), now)
        for name in agents:
            text = "## Profile\n\n- Mara runs a ferry.\n\n## Decisions\n\n- Sail at dawn.\n\n## Session log\n\n"
            self._write(f"{name}/notes.md", text, now)

    def live(self, number: int, now: float) -> None:
        vault = Vault.open(self.root)
        for name in DAILY + [name for place, name in enumerate(MONTHLY) if number % 30 == place * 7]:
            text = (self.root / name / "notes.md").read_text()
            text += (
                f"- {day(now)}: sailing {number} left on time{', and so did the next' * self._random.randrange(9)}.\n"
            )
            if name == HOARDER:
                fact = f"- Passenger {number} travels with a bicycle and likes the upper deck.\n"
                text = text.replace("\n## Decisions", f"{fact}\n## Decisions")
            self._write(f"{name}/notes.md", text, now)
            record_use(vault, vault.config.one(name), now)
        if number % 7 == 0 and number not in NO_DIGEST:
            self._write(f"Digests/{day(now)}.md", f"- Week {number // 7} was calm.\n", now)

    def _write(self, name: str, text: str, now: float) -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        os.utime(path, (now - 60, now - 60))


class TendedFleet(Fleet):
    """Its owner changes nothing but boxes, and the name of the model in the config."""

    def __init__(self, root: Path, now: float) -> None:
        super().__init__(root, now)
        self.most_boxes = 0
        self.ticks = 0
        self.without_remedy: set[str] = set()
        self.standing: list[str] = []
        config = json.loads((root / "vaultkeeper.yaml").read_text())
        config["defaults"] = {"model": "old-model"}
        for name, agent in config["agents"].items():
            agent["charter"] = f"{name}/charter.md"
            patches = "".join(f"- Close tag {number} of the {name} before you answer. #patch\n" for number in range(9))
            self._write(agent["charter"], f"## Rules\n\n- Be kind.\n- Think step by step.\n{patches}", now)
        config["agents"]["purser"]["layers"] = {"monthly digest": {"path": "purser/Digests", "every": "monthly"}}
        config["agents"]["bosun"]["layers"] = {"tides": "bosun/Tides/*.md"}
        config["agents"]["clerk"]["layers"] = {"calendar": "clerk/calendar.md"}
        config["agents"]["diver"]["paused"] = True
        last_month = day(now - time.localtime(now).tm_mday * DAY)
        self._write("purser/notes.md", f"## Session log\n\n- {last_month}: counted the till.\n", now)
        self._write("bosun/tide/table.md", "- High water is at noon.\n", now)
        self._write("vaultkeeper.yaml", json.dumps(config), now)

    def live(self, number: int, now: float) -> None:
        super().live(number, now)
        if number >= NO_DIGEST.start:
            for path in self.root.glob(f"Digests/{day(now)}.md"):
                path.unlink()
        if number % 4 == 0:
            path = f"{self._random.choice(DAILY)}/notes.md"
            ruling = f"- {day(now)}: Decision: berth {number} is for the lifeboat.\n"
            self._write(path, (self.root / path).read_text() + ruling, now)
        if number == MODEL_CHANGE:
            config = (self.root / "vaultkeeper.yaml").read_text()
            self._write("vaultkeeper.yaml", config.replace("old-model", "new-model"), now)

    def answer(self, number: int, report: Report, now: float) -> None:
        status = (self.root / STATUS).read_text(encoding="utf-8")
        self.most_boxes = max(self.most_boxes, FOLD.sub("", status).count("- [ ]"))
        self.standing = [problem.headline for problem in report.open_problems]
        if number % 7 != 5:
            return
        wanted = {each.id for each in report.proposals if each.suggested or each.kind in ("keep_ruling", "resume")}
        for problem in report.open_problems:
            remedies = [each.id for each in report.proposals if each.remedies == problem.id and each.id in status]
            wanted.update(sorted(remedies, key=status.index)[:1])  # the topmost box
            if problem.code == "purge_due":
                self._tick(REVIEW_NOTE, r"\W*Apply", now)
            elif not remedies:
                self.without_remedy.add(problem.headline)
        for proposal in wanted:
            self._tick(STATUS, f".*`{proposal}`", now)
        self.standing = [problem.headline for problem in watched_pass(self.root, now).open_problems]

    def _tick(self, name: str, label: str, now: float) -> None:
        text, count = re.subn(rf"\[ \] (?={label})", "[x] ", (self.root / name).read_text(encoding="utf-8"), count=1)
        self.ticks += count
        self._write(name, text, now)


def six_months(fleet: Fleet, start: float) -> tuple[list[Sent], int | None]:
    """All messages, and the day on which durable text was first kept out of a prompt."""
    root = fleet.root
    delivery, sent, first_cut = Delivery(root), list[Sent](), None
    for number in range(DAYS):
        now = start + number * DAY
        fleet.live(number, now)
        report = watched_pass(root, now)
        if first_cut is None and any(agent.not_sent for agent in report.agents):
            first_cut = number
        phone = Channel("phone", "the phone", lambda *message, at=number: sent.append(Sent(at, *message)))
        delivery.send([phone], findings_of("Ferry", report), now)
        if isinstance(fleet, TendedFleet):
            fleet.answer(number, report, now)
    return sent, first_cut


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["VAULTKEEPER_STATE_DIR"] = f"{scratch}/state"
        start = time.time() - DAYS * DAY
        sent, first_cut = six_months(Fleet(Path(scratch).resolve() / "Ferry", start), start)
        tended = TendedFleet(Path(scratch).resolve() / "Tended", start)
        tended_sent, _ = six_months(tended, start)
    alerts = [each for each in sent if not each.title.endswith("summary")]
    for each in alerts:
        print(f"day {each.day:3}: {each.body[:140]!r}")
    print(f"{len(alerts)} alerts (at most {MOST_ALERTS}) and {len(sent) - len(alerts)} summaries")
    has_digest = any(each.day in NO_DIGEST and "weekly digest" in each.body for each in alerts)
    has_cut = any(each.day == first_cut and HOARDER in each.body.lower() for each in alerts)
    print(f"the broken digest was alerted: {has_digest}; the first cut, on day {first_cut}, that day: {has_cut}")
    print(f"with {tended.ticks} ticks: {len(tended_sent)} messages, at most {tended.most_boxes} boxes outside folds")
    print(f"problems with no remedy: {sorted(tended.without_remedy)}; at the end: {tended.standing}")
    is_burdened = tended.most_boxes > MOST_BOXES or bool(tended.without_remedy or tended.standing)
    return int(len(alerts) > MOST_ALERTS or not has_digest or not has_cut or is_burdened)


if __name__ == "__main__":
    sys.exit(main())
