"""How long each problem has stood, and whether the owner has quieted it."""

from collections.abc import Collection, Iterable

from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.inbox.status_note import NOT_CHECKED_ID, inbox_memo, keep_inbox_memo
from vaultkeeper.report import Problem, Proposal
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import Dismissal, History
from vaultkeeper.wording import quoted

_CLEARLY_WORSE = 1.1


def carry_over(history: History, found: Iterable[Problem], ticked: Collection[str], now: float) -> list[Problem]:
    """A dismissal ends with its problem, with its time, or when the problem gets worse."""
    earlier = {problem.id: problem for problem in history.problems}
    problems = []
    dismissals = {}
    for problem in found:
        seen = earlier.get(problem.id, problem._replace(since=now))
        dismissal = history.dismissals.get(problem.id)
        if dismissal is None and problem.id in ticked:
            dismissal = Dismissal(seen.severity, seen.weight, None)
        if dismissal and _still_covers(dismissal, problem, now):
            dismissals[problem.id] = dismissal
        problems.append(problem._replace(since=seen.since, dismissed=problem.id in dismissals))
    history.problems = problems
    history.dismissals = dismissals
    return problems


def dismiss(vault: Vault, given_id: str, until: float | None, *, revoke: bool = False) -> str:
    """Quiets a problem or "Not checked", or declines a proposal for as long as its text stays. Says what was done."""
    with vault.state.lock():
        history = History.load(vault.state)
        wanted = given_id.strip("[]` ").lower()
        box = inbox_memo(history).boxes.get(wanted)
        ids = box.targets if box and box.action == "dismiss" else [wanted]
        verb = "No longer dismissed" if revoke else "Dismissed"
        if problems := [each for each in history.problems if each.id in ids]:
            dismissals = {e.id: Dismissal(e.severity, e.weight, 0 if revoke else until) for e in problems}
            history.dismissals = {**history.dismissals, **dismissals}
            history.problems = [e._replace(dismissed=not revoke) if e.id in ids else e for e in history.problems]
            done = "\n".join(f"{verb}: {each.headline}." for each in problems)
        elif wanted == NOT_CHECKED_ID:
            gaps = [*inbox_memo(history).hidden_gaps, *(box.targets if box else ())]
            keep_inbox_memo(history, hidden_gaps=() if revoke else gaps)
            done = f'{verb}: "Not checked".'
        else:
            done = _answer_proposal(history, wanted, revoke)
        if until is not None and not problems:
            raise VaultkeeperError("--for is only for a problem. Leave it out, and end this later with --revoke.")
        history.store(vault.state)
    return done


def decline(history: History, proposal: Proposal) -> None:
    past = history.agents.get(proposal.agent or "", history)
    past.declined_proposals = [*past.declined_proposals, proposal.id]


def _answer_proposal(history: History, wanted: str, revoke: bool) -> str:
    if wanted in history.all_declined:
        if not revoke:
            return f"The proposal {wanted} is declined already."
        for past in (history, *history.agents.values()):
            past.declined_proposals = [each for each in past.declined_proposals if each != wanted]
        return f"The proposal {wanted} is no longer declined."
    if not (proposal := history.offers.get(wanted)):
        raise VaultkeeperError(
            f"No problem has the id {quoted(wanted)}, nor has a proposal. `vaultkeeper check` lists the ids."
        )
    if revoke:
        return f"The proposal {wanted} was not declined."
    decline(history, proposal)
    return f"Declined: {proposal.label.rstrip('.')}. `vaultkeeper dismiss --revoke {wanted}` offers it again."


def _still_covers(dismissal: Dismissal, problem: Problem, now: float) -> bool:
    is_graver = problem.severity == "error" and dismissal.severity != "error"
    has_ended = dismissal.until is not None and now >= dismissal.until
    return not (is_graver or has_ended or problem.weight > dismissal.weight * _CLEARLY_WORSE)
