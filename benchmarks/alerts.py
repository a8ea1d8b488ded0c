"""Counts the alerts of six months with thirteen agents. The passes are real, and the clock is passed in.

Nine agents are used daily and four monthly. One agent's weekly digest stops for five weeks, and another's durable
text grows until it is cut. The owner answers nothing.

Run: python benchmarks/alerts.py
Exits 1 if more than 12 alerts are sent besides the summaries, or if the digest or the first cut is not among them.
"""

import json
import os
import random
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from vaultkeeper.daemon.alerts import findings_of
from vaultkeeper.daemon.delivery import Channel, Delivery
from vaultkeeper.features.activity.signs import record_use
from vaultkeeper.keeper.run import Watching, run_pass
from vaultkeeper.report import Watcher
from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import DAY, day

DAYS, MOST_ALERTS = 182, 12
DAILY = ["pilot", "cook", "purser", "bosun", "clerk", "porter", "steward", "lookout", "rigger"]
MONTHLY = ["auditor", "painter", "surveyor", "diver"]
DIGEST_READER, NO_DIGEST = "cook", range(60, 95)
HOARDER = "pilot"


class Sent(NamedTuple):
    day: int
    title: str
    body: str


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
        path.write_text(text)
        os.utime(path, (now - 60, now - 60))


def six_months(root: Path) -> tuple[list[Sent], int | None]:
    """All messages, and the day on which durable text was first kept out of a prompt."""
    start = time.time() - DAYS * DAY
    fleet, delivery, sent, first_cut = Fleet(root, start), Delivery(root), list[Sent](), None
    for number in range(DAYS):
        now = start + number * DAY
        fleet.live(number, now)
        report = run_pass(Vault.open(root), now, watching=Watching(Watcher("id", "host", now), lambda _: False)).report
        if first_cut is None and any(agent.not_sent for agent in report.agents):
            first_cut = number
        phone = Channel("phone", "the phone", lambda *message, at=number: sent.append(Sent(at, *message)))
        delivery.send([phone], findings_of("Ferry", report), now)
    return sent, first_cut


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["VAULTKEEPER_STATE_DIR"] = f"{scratch}/state"
        sent, first_cut = six_months(Path(scratch).resolve() / "Ferry")
    alerts = [each for each in sent if not each.title.endswith("summary")]
    for each in alerts:
        print(f"day {each.day:3}: {each.body[:140]!r}")
    print(f"{len(alerts)} alerts (at most {MOST_ALERTS}) and {len(sent) - len(alerts)} summaries")
    has_digest = any(each.day in NO_DIGEST and "weekly digest" in each.body for each in alerts)
    has_cut = any(each.day == first_cut and HOARDER in each.body.lower() for each in alerts)
    print(f"the broken digest was alerted: {has_digest}; the first cut, on day {first_cut}, that day: {has_cut}")
    return int(len(alerts) > MOST_ALERTS or not has_digest or not has_cut)


if __name__ == "__main__":
    sys.exit(main())
