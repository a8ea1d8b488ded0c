"""Each pass keeps private text out of commits, and says where it can't."""

from vaultkeeper.errors import NoteError
from vaultkeeper.report import Problem, Report
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.privacy import Privacy, TrackedError


class Commits:
    def __init__(self, vault: Vault, *, publishes: bool) -> None:
        self._vault = vault
        self._privacy = Privacy(vault, writes=bool(vault.written), only_asks=not publishes)
        self._is_status_exposed = False
        self.problems: list[Problem] = []
        try:
            if tracked := self._privacy.sweep():
                self._is_status_exposed = (vault.root / vault.config.status_note).resolve() in tracked
                title = "git tracks notes that hold text of files that it does not commit"
                advice = str(TrackedError(vault, tracked))
                self.problems.append(Problem("conflict", "error", None, "git", title, advice, len(tracked)))
        except NoteError as error:
            self._is_status_exposed = True
            title = "private text could not be kept out of commits"
            self.problems.append(Problem("conflict", "error", None, "git", title, str(error)))
        if failure := self._privacy.failure:
            title = "text of files that git ignores may get into commits"
            self.problems.append(Problem("conflict", "warning", None, "git failed", title, str(failure)))

    def for_status_note(self, report: Report) -> Report:
        """One that would be committed leaves out the agents with private files, and always says why."""
        if not self._is_status_exposed:
            return report
        public = {agent.name for agent in self._vault.config.owners}
        for agent in self._vault.config.agents:
            if any(layer.path in self._privacy.private_files for layer in agent.prompt_layers):
                public.discard(agent.owner or agent.name)
        shown = report.about(public)
        shown.proposals = [each for each in shown.proposals if public >= {each.agent, *each.other_agents}]
        reasons = [each._replace(dismissed=False) for each in report.problems if each.subject == "git"]
        shown.problems = [*reasons, *shown.problems]
        return shown
