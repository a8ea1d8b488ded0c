"""Carries out what the owner accepted or ticked. A tick stays in the note until a pass has acted on it."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial

from vaultkeeper.change.apply import apply
from vaultkeeper.change.operation import Operation
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.inbox.dismissals import decline
from vaultkeeper.inbox.status_note import Action, Answer, Box, inbox_memo, keep_inbox_memo
from vaultkeeper.report import GROUPS, Done, Problem, Proposal, Report
from vaultkeeper.vault.history import History
from vaultkeeper.vault.journal import new_change
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.reading import ChangedError
from vaultkeeper.wording import WEEK, listed, quoted, unexpected

_MOST_EARLIER_BOXES = 500
_MOST_AUTOMATIC = 200


def chosen(report: Report, what: str) -> list[Proposal]:
    """`what` is ids with commas between them, "suggested" or "chosen"."""
    proposals = [proposal for proposal in report.proposals if proposal.done]
    if (word := what.strip().lower()) in GROUPS:
        return [proposal for proposal in proposals if proposal.group == word]
    ids = {each.strip("[]` ").lower() for each in what.split(",")} - {""} or {what}
    if unknown := sorted(ids - {proposal.id for proposal in proposals}):
        raise VaultkeeperError(
            f"No proposal has the id {listed([*map(quoted, unknown)])}; its text may have changed. Nothing was done. "
            "`vaultkeeper check` lists the ids."
        )
    return [proposal for proposal in proposals if proposal.id in ids]


def accept(locked: Locked, proposals: Sequence[Proposal], change: str = "") -> list[Operation]:
    """As one change for `undo`. Lost text goes back first, file by file, and all the rest is one operation."""
    from vaultkeeper.change.planning import plan_proposals
    from vaultkeeper.features.damage.put_back import plan_put_back
    from vaultkeeper.features.digest.writing import write_digests

    change = change or new_change()
    agents = {agent.name: agent for agent in locked.vault.config.agents}
    lost: dict[tuple[str, str], set[str]] = {}
    batch = []
    for proposal in proposals:
        if proposal.kind == "put_back":  # only the record of the loss tells where its text stood
            for move in proposal.moves:
                lost.setdefault((move.agent, proposal.path), set()).add(move.lines)
        else:
            batch.append(proposal)

    def carry_out(own: Sequence[Proposal], plan: Callable[[], Operation]) -> Operation:
        names = {name for each in own for name in (each.agent, *each.other_agents)}
        concerned = [agent for agent in agents.values() if agent.name in names]
        return apply(locked, concerned or locked.vault.config.agents[:1], plan, change)

    done = []
    for (name, path), texts in lost.items():
        own = [each for each in proposals if each.path == path]
        done.append(carry_out(own, partial(plan_put_back, locked, agents[name], path, texts)))
    if batch:
        done.append(carry_out(batch, partial(plan_proposals, locked, batch)))
    # In a process of its own, since a model takes minutes.
    for asker in {each.agent for each in batch if each.kind == "ask_judge" and locked.vault.is_written}:
        from vaultkeeper.sources.command import start_own_command

        start_own_command("tidy", f"--agent={asker}", str(locked.vault.root))
    for proposal in batch:
        if proposal.kind == "write_digest":
            done += write_digests(locked, locked.vault.config.one(proposal.agent), change, proposal.path)
    return done


class Ticks:
    """The ticks that one pass finds. With `only`, it leaves those of other agents and of the vault waiting."""

    def __init__(self, locked: Locked, ticked: Collection[str], only: str | None) -> None:
        self._locked = locked
        self._only = only
        self._offered = inbox_memo(locked.history).boxes
        self._never_offered = {*ticked} - self._offered.keys()
        # A box for many comes first, so that they are one change for `undo`.
        self._boxes = sorted((e for id_, e in self._offered.items() if id_ in ticked), key=lambda e: -len(e.targets))
        own = {problem.id for problem in locked.history.problems if self._is_in_reach([problem.agent])}
        dismissed = self._targets("dismiss") & own
        self.ids = frozenset(dismissed | self._targets("accept") | self._targets("decline"))  # problems and proposals
        self._settled: set[Answer] = {("dismiss", each) for each in dismissed}
        if (gaps := self._targets("hide")) and only is None:
            keep_inbox_memo(locked.history, hidden_gaps=sorted({*inbox_memo(locked.history).hidden_gaps, *gaps}))

    def carry_out(
        self, proposals: Callable[[], list[Proposal]], busy: Collection[str], automatic: Collection[str]
    ) -> bool:
        """Also what `tidy: auto` allows for the `automatic` agents. Whether anything was done."""
        settled = len(self._settled)
        if automatic or self._targets("accept") or self._targets("decline"):
            present = {each.id: each for each in proposals()}
            self._tell_of_lapsed(self._targets("accept") - present.keys())
            ready = {i: e for i, e in present.items() if e.done and self._may_change([e.agent, *e.other_agents], busy)}
            for box in self._boxes:
                if box.action == "accept":
                    self._accept([ready.pop(each) for each in box.targets if each in ready], new_change())
            for each in sorted(self._targets("decline") & ready.keys()):
                decline(self._locked.history, ready.pop(each))
                self._settled.add(("decline", each))
            for agent in automatic:
                self._tidy([e for e in ready.values() if e.agent == agent and e.kind == "archive" and e.suggested])
        changes = _changes(self._locked.history)
        for change in sorted(self._targets("undo") & changes.keys(), key=lambda each: -changes[each][0].at):
            if self._may_change(changes[change][1], busy):
                self._undo(*changes[change])
        return len(self._settled) > settled

    def waiting(self, ticked: Collection[str]) -> set[Answer]:
        """Of the ticks that the note has by now."""
        boxes = {**self._offered, **inbox_memo(self._locked.history).boxes}
        answers: set[Answer] = set()
        for each in boxes.keys() & set(ticked) - self._never_offered:
            answers |= boxes[each].answers
        return answers - self._settled

    def remember(self, drawn: Mapping[str, Box], report: Report) -> None:
        """An earlier box counts while what it is for stands, since a phone may show an older copy of the note."""
        history = self._locked.history
        standing = {*history.offers, *(problem.id for problem in report.open_problems), *_changes(history)}
        earlier = []
        for id_, box in inbox_memo(history).boxes.items():
            targets = [target for target in box.targets if target in standing]
            if targets and id_ not in drawn:
                earlier.append((id_, Box(box.action, targets)))
        failures = {each.subject: each for each in failed_answers(history, report.at)}
        boxes = {**dict(earlier[-_MOST_EARLIER_BOXES:]), **drawn}
        keep_inbox_memo(history, boxes=boxes, failures=failures)

    def _tell_of_lapsed(self, ids: Collection[str]) -> None:
        history = self._locked.history
        for each in history.offers.values():
            if each.id in ids:
                past = history.agents.get(each.agent or "") or history.of(self._locked.vault.config.agents[0])
                message = f"Your tick on {quoted(each.label, 100)} was not carried out, as that is no longer offered."
                past.remember(message, self._locked.now)

    def _accept(self, proposals: Sequence[Proposal], change: str) -> None:
        """If they fail together, each is tried alone, so that the problem names the one at fault."""
        if not proposals:
            return
        answers: list[Answer] = [("accept", each.id) for each in proposals]
        act = partial(accept, self._locked, proposals, change)
        if self._attempt(answers, proposals[0].agent, proposals[0].label, act):
            for each in proposals:
                self._accept([each], change)

    def _tidy(self, proposals: Sequence[Proposal]) -> None:
        """What the owner has undone is not done again unasked."""
        history = self._locked.history
        made = dict(inbox_memo(history).automatic)
        changes = _changes(history)
        due = [each for each in proposals if each.id not in made or made[each.id] in changes]
        change = new_change()
        self._accept(due, change)
        if change in _changes(history):
            for each in due:
                if ("accept", each.id) in self._settled and each.id not in inbox_memo(history).failures:
                    made[each.id] = change
            keep_inbox_memo(history, automatic=dict(list(made.items())[-_MOST_AUTOMATIC:]))

    def _undo(self, done: Done, agents: Sequence[str]) -> None:
        from vaultkeeper.change.undo import undo

        def act() -> None:
            message = f"Undo was ticked for {quoted(done.label, 200)}. {undo(self._locked, change=done.change)}"
            known = self._locked.vault.config.agents
            told = next((each for each in known if each.name == agents[0]), known[0])
            self._locked.history.of(told).remember(message, self._locked.now)

        self._attempt([("undo", done.change)], agents[0], f"Undo: {done.label}", act)

    def _attempt(self, answers: Sequence[Answer], agent: str | None, label: str, act: Callable[[], object]) -> bool:
        """The failure of one answer is a problem. Tells whether several failed together, which settles none."""
        failures = dict(inbox_memo(self._locked.history).failures)
        for _, target in answers:
            failures.pop(target, None)
        try:
            act()
        except ChangedError:
            return False  # someone keeps writing, so the tick waits
        except Exception as error:  # noqa: BLE001 (the rest of the pass must go on, and it is reported)
            if len(answers) > 1:
                return True
            title = f"the ticked step {quoted(label, 80)} could not be done"
            advice = f"{why_failed(error)} Tick its box to try again."
            failures[target] = Problem("answer", "error", agent, target, title, advice, since=self._locked.now)
        self._settled.update(answers)
        keep_inbox_memo(self._locked.history, failures=failures)
        return False

    def _targets(self, action: Action) -> set[str]:
        return {target for box in self._boxes if box.action == action for target in box.targets}

    def _is_in_reach(self, agents: Iterable[str | None]) -> bool:
        return self._only is None or {*agents} <= {each.name for each in self._locked.vault.config.select(self._only)}

    def _may_change(self, agents: Sequence[str | None], busy: Collection[str]) -> bool:
        return self._is_in_reach(agents) and not any(agent in busy for agent in agents)


def why_failed(error: Exception) -> str:
    if isinstance(error, VaultkeeperError):
        return str(error)
    return f"It failed with {unexpected(error)}. Please report this."


def failed_answers(history: History, now: float) -> list[Problem]:
    """Each stands for a week, unless its box goes or a second attempt works."""
    failures = inbox_memo(history).failures
    changes = _changes(history)
    return [e for id_, e in failures.items() if now - e.since < WEEK and (id_ in history.offers or id_ in changes)]


def _changes(history: History) -> dict[str, tuple[Done, list[str]]]:
    """Those that can be undone, each with its agents."""
    changes: dict[str, tuple[Done, list[str]]] = {}
    for agent, past in history.agents.items():
        for done in reversed(past.done):
            if done.change:
                changes.setdefault(done.change, (done, []))[1].append(agent)
    return changes
