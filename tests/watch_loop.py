"""The watcher's loop with real files and passes, and a clock that is moved by hand."""

from datetime import datetime, timedelta

from scratch import SMALL

from vaultkeeper.daemon.schedule import Schedule
from vaultkeeper.keeper.run import Watching, run_pass
from vaultkeeper.report import Watcher
from vaultkeeper.vault.folder import Vault, load_config
from vaultkeeper.vault.state import State

QUIET = 10


class Bench:
    """The watcher's loop, a second at a time. It starts once the first pass has tended the notes."""

    def __init__(self, vault, top=None, **settings):
        vault.write("notes.md", SMALL)
        vault.configure(top, **settings)
        # A new day adds to the sizes in the status note, so the clock starts far from midnight.
        morning = (datetime.now() + timedelta(days=1)).replace(hour=8)
        self._vault, self.now = Vault.open(vault.root), morning.timestamp()
        self.schedule = Schedule(self._vault, self.now)
        assert len(self.run(1)) == 1

    def run(self, seconds):
        """The reports of the passes in that time."""
        reports = []
        for _ in range(seconds):
            self.now += 1
            self.schedule.look(self.now)
            if not self.schedule.wait(self.now):
                reports.append(self._pass())
        return reports

    def _pass(self):
        root, schedule, now = self._vault.root, self.schedule, self.now
        state = State(root)
        vault = self._vault = Vault(root, state, load_config(root, state))
        schedule.begin(vault, now)
        watching = Watching(
            Watcher("id", "host", now),
            lambda agent: schedule.is_busy(agent, now),
            schedule.unsettled_layers(),
            schedule.restless_notes(now),
            schedule.unchanged_snapshots(),
        )
        outcome = run_pass(vault, now, watching=watching)
        schedule.end(vault, outcome)
        return outcome.report
