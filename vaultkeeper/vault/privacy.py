"""Text of a private file stays private wherever we put it: out of commits, and no more readable than the file."""

import glob
import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from vaultkeeper.config.settings import Agent, is_inside
from vaultkeeper.config.trust import UntrustedError
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.frontmatter import own_properties
from vaultkeeper.markdown.text import ended
from vaultkeeper.note.archive import MONTH_NOTE, Archive, source_link
from vaultkeeper.note.plan import Plan
from vaultkeeper.report import Problem, Report
from vaultkeeper.vault import git
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.places import head_text
from vaultkeeper.vault.reading import real_path
from vaultkeeper.vault.system import adopt, flush_folder, restrict
from vaultkeeper.wording import cause

_WHY = "# vaultkeeper: these hold text of files that git does not commit"


class TrackedError(NoteError):
    def __init__(self, vault: Vault, paths: Iterable[Path]) -> None:
        names = " ".join(f'"{os.path.relpath(path, vault.root)}"' for path in sorted(paths))
        super().__init__(
            f"No private text is added to a note that git tracks. In the vault, run `git rm --cached -- {names}`, "
            "and commit. The files stay on disk, and older commits still hold their text."
        )


class Privacy:
    """Good for one step of a pass. Outside a repository, git is started only for a step that `writes`."""

    def __init__(self, vault: Vault, *, writes: bool = True, only_asks: bool = False) -> None:
        self._vault = vault
        self._writes = writes
        self._only_asks = only_asks or not vault.is_written
        self._top = git.repository_of(vault.root)
        self._failure: git.GitError | None = None  # each pass reports it
        self._is_status_exposed = False

    def private_among(self, paths: Iterable[str]) -> set[str]:
        """Those outside the repository, in another one, or ignored. The vault may become a repository later."""
        top = self._top or self._vault.root
        real = {path: real_path(self._vault.root / path) for path in paths}
        inside = {each for each in real.values() if each.is_relative_to(top) and git.repository_of(each) == self._top}
        public = inside - self._ignored(inside)
        return {path for path in real if real[path] not in public}

    def archive_for(self, agent: Agent, source: str) -> Archive:
        """A charter's text joins that of the notes only if both are as public."""
        archive = self._vault.archive(agent)
        apart = self._vault.charter_archive(agent)
        if source != agent.charter or apart is None:
            return archive
        if self._vault.beside(source) or self._vault.beside(agent.notes):
            return apart
        return apart if len(self.private_among((source, agent.notes))) == 1 else archive

    def guard(self, plan: Plan, agents: Collection[Agent]) -> None:
        """Before the plan is committed."""
        origins: dict[str, set[str]] = {}
        for change in plan.changes:
            arriving = [each for each in plan.transfers if each.destination == change.path]
            if arriving and (self._vault.is_archived(change.path) or own_properties(change.after, "digest")):
                origins[change.path] = {*plan.private_as, *(each.source for each in arriving if each.source)}
                for agent in agents:
                    if any(change.path.startswith(each.folder + "/") for each in self._vault.archives(agent)):
                        origins[change.path] |= _origins(agent, change.after)
        private = self.private_among(set().union(*origins.values()))
        self._require_hidden([path for path in origins if self._must_hide(path, origins[path] & private)])

    def _must_hide(self, note: str, private: set[str]) -> bool:
        """What another repository commits is private to the vault, but not to a note in that repository."""
        if not private:
            return False
        top = git.repository_of(self._vault.locate(note))
        real = {real_path(self._vault.root / path) for path in private}
        if not top or top == self._top or not is_inside(note) or any(git.repository_of(each) != top for each in real):
            return True
        return bool(git.ignored(top, real))

    def guard_own_note(self, path: str) -> None:
        if self.private_files:
            self._require_hidden([path])

    def sweep(self, read: Iterable[tuple[str, str | None]]) -> list[Problem]:
        """Each pass keeps private text out of commits, and says where it can't.

        `read` has each agent's name with each file that its layers led to, as git may ignore only some of a folder.
        """
        for name, path in read:
            self._quoted.setdefault(name, set()).add(path)
        problems = []
        try:
            if tracked := self._hide_private_notes():
                self._is_status_exposed = (self._vault.root / self._vault.config.status_note).resolve() in tracked
                title = "git tracks notes that hold text of files that it does not commit"
                advice = str(TrackedError(self._vault, tracked))
                problems.append(Problem("conflict", "error", None, "git", title, advice, len(tracked)))
        except NoteError as error:
            self._is_status_exposed = True
            title = "private text could not be kept out of commits"
            problems.append(Problem("conflict", "error", None, "git", title, str(error)))
        if self._failure:
            title = "text of files that git ignores may get into commits"
            problems.append(Problem("conflict", "warning", None, "git failed", title, str(self._failure)))
        return problems

    def for_status_note(self, report: Report) -> Report:
        """After `sweep`. One that would be committed leaves out the agents with private files, and says why."""
        if not self._is_status_exposed:
            return report
        public = {agent.name for agent in self._vault.config.owners}
        for agent in self._vault.config.agents:
            if self.private_files & self._quoted[agent.name]:
                public.discard(agent.owner or agent.name)
        shown = report.about(public)
        shown.proposals = [each for each in shown.proposals if public >= {each.agent, *each.other_agents}]
        reasons = [each._replace(dismissed=False) for each in report.problems if each.subject == "git"]
        shown.problems = [*reasons, *shown.problems]
        return shown

    def _hide_private_notes(self) -> set[Path]:
        """Gives those that git tracks."""
        vault = self._vault
        private = self.private_files
        if not private and not git.project_of(vault.root):
            return set()
        notes = []
        for path in vault.config.own_notes:
            with suppress(UntrustedError):  # the pass reports every untrusted setting, and writes nothing there
                if vault.locate(path).exists() or path == vault.config.status_note:
                    notes.append(path)
        for agent in vault.config.agents:
            if private & {agent.notes, agent.charter}:
                notes += self._private_notes(agent, private)
            if private.intersection(each.notes for each in agent.kept):
                notes += self._digests(agent)
        tracked = self._hide(notes)  # in a project, our own notes are no part of the work even if nothing is private
        return tracked if private else set()

    def _digests(self, agent: Agent) -> Iterator[str]:
        root = self._vault.root
        for setting in (str(layer.path) for layer in agent.layers if layer.write):
            for pattern in (setting, f"{setting}/*.md"):
                for path in glob.glob(pattern, root_dir=root, recursive=True):
                    if own_properties(head_text(root / path), "digest"):
                        yield path

    @cached_property
    def _quoted(self) -> dict[str, set[str | None]]:
        """The files that our own notes may quote, by agent."""
        return {agent.name: {layer.path for layer in agent.prompt_layers} for agent in self._vault.config.agents}

    @cached_property
    def private_files(self) -> set[str]:
        return self.private_among(path for paths in self._quoted.values() for path in paths if path)

    def _private_notes(self, agent: Agent, private: set[str]) -> list[str]:
        vault = self._vault
        found = []
        for archive in vault.archives(agent):
            with suppress(UntrustedError):  # the pass reports every untrusted setting
                folder = vault.locate(archive.note("")).parent
                hidden = _read(folder / ".gitignore").splitlines()
                notes = {f"{archive.folder}/{name}": name for name in vault.listing(folder)}
                for old, new in vault.following.moves.items():  # the owner may have moved a note out of the archive
                    if posixpath.dirname(old) == archive.folder and vault.exists(new):
                        notes[new] = posixpath.basename(old)
                for path, name in notes.items():
                    file = vault.root / path
                    if not name.endswith(".md") or file.is_symlink():
                        continue
                    if _pattern(name) in hidden or self._must_hide(path, _origins(agent, head_text(file)) & private):
                        found.append(path)
        return found

    def _require_hidden(self, paths: Collection[str]) -> None:
        if tracked := self._hide(paths):
            raise TrackedError(self._vault, tracked)

    def _hide(self, paths: Iterable[str]) -> set[Path]:
        """Tells git to ignore them, and gives those that it tracks all the same."""
        by_repository: dict[Path | None, dict[Path, str]] = {}
        for path in paths:
            real = self._vault.locate(path)
            by_repository.setdefault(git.repository_of(real), {})[real] = path
        tracked: set[Path] = set()
        for top, notes in by_repository.items():
            own = {real for real, path in notes.items() if not self._vault.is_archived(path)}
            exposed = set(notes)
            try:
                if top:
                    exposed -= git.ignored(top, notes)
                if top and exposed:
                    tracked |= exposed & git.tracked(top)
                if top and own & exposed:
                    # This spares the owner's `.gitignore`, unless a line there overrules it.
                    self._add(git.exclude_file(top), [each.relative_to(top).as_posix() for each in own & exposed])
                    exposed -= git.ignored(top, own, "--no-index")
            except git.GitError as error:
                self._failure = error
            for real in notes.keys() - own:  # this travels with the archive, and outlasts the owner's own rules
                self._add(real.with_name(".gitignore"), [".gitignore", real.name])
            for real in own & exposed:
                self._add(real.with_name(".gitignore"), [real.name])
        return tracked

    def _add(self, file: Path, names: Iterable[str]) -> None:
        text = _read(file)
        lines = text.splitlines()
        missing = [line for line in (_WHY, *map(_pattern, names)) if line not in lines]
        if not missing or self._only_asks or not os.path.isdir(self._vault.root):
            return
        if file.is_symlink():
            raise NoteError(f"{file} is a link, so private text can't be hidden from git. Make it an ordinary file.")
        try:
            made = [each for each in (*reversed(file.parents), file) if not each.exists()]
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("ab") as out:
                out.write(os.fsencode(ended(text)[len(text) :] + "\n".join(missing) + "\n"))
            for each in made:
                adopt(each, each.parent)
                flush_folder(each.parent)
        except OSError as error:
            raise NoteError(f"{file} can't be written ({cause(error)}). Check its permissions.") from error

    def _ignored(self, paths: set[Path]) -> set[Path]:
        root = self._vault.root
        try:
            if self._top and paths:
                return git.ignored(self._top, paths)
            folders = {folder for path in paths for folder in path.parents}.difference(root.parents)
            if self._writes and any(os.path.isfile(each / ".gitignore") for each in folders):
                import shutil  # slow to load

                if shutil.which("git"):
                    return git.ignored_after_init(root, paths)
        except git.GitError as error:
            self._failure = error
        return set()


def _origins(agent: Agent, text: str) -> set[str]:
    """The files whose text a note of the agent's archive holds."""
    properties = own_properties(text) or {}
    if properties.get("vaultkeeper") == "retired":
        from vaultkeeper.note.retired import read_retired

        sources = {lesson.source for lesson in read_retired(text)}
        return {source if source == agent.charter else agent.notes for source in sources}
    if agent.charter and source_link(properties.get("source", "")) == source_link(agent.charter):
        return {agent.charter}
    return {agent.notes}


def _pattern(path: str) -> str:
    return "/" + re.sub(r"[\\*?\[]", r"\\\g<0>", path).replace("\n", "?")


def _read(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes())
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise NoteError(f"{file} can't be read ({cause(error)}). Check it.") from error


def follow_modes(vault: Vault, agent: Agent, displaced: Mapping[Path, str]) -> None:
    """Notes may be made private long after their text was archived. `displaced` files come with their notes' paths."""
    notes = vault.locate(agent.notes)
    if not vault.is_written or not notes.exists() or notes.stat().st_mode & 0o044 == 0o044:
        return
    archive = vault.archive(agent)
    copies = [file for file, path in displaced.items() if path == agent.notes or vault.is_archived(path)]
    for name in vault.archive_listing(agent):
        if MONTH_NOTE.search(name) or archive.topic_of(name):
            copies.append(vault.locate(f"{archive.folder}/{name}"))
    for copy in copies:
        # A displaced file with a second name is also someone else's file.
        if copy.is_file() and copy.stat().st_nlink == 1:
            restrict(copy, [notes])
