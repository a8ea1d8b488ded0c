"""Text of charters and notes that is offered for retiring, named so that it is found again without the guesser."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from vaultkeeper.report import Proposal, proposal_id

if TYPE_CHECKING:
    from vaultkeeper.change.operation import Operation
    from vaultkeeper.vault.locked import Locked


class Target(NamedTuple):
    """Parts of one file that go together or not at all."""

    agent: str
    path: str
    addresses: Sequence[str]
    needs: Sequence[str] = ()  # the addresses of parts that must stay, such as the first copy of a repeat


class Offer(NamedTuple):
    kind: str
    key: str  # the same whichever files hold the text
    label: str
    text: str
    saves: int
    targets: list[Target]
    agents: list[str]  # all that are given one of its files
    suggested: bool = False

    @property
    def id(self) -> str:
        return proposal_id(self.kind, None, "", self.key)

    def proposal(self, remedies: str = "") -> Proposal:
        first = self.targets[0]
        others = [name for name in self.agents if name != first.agent]
        proposal = Proposal(self.kind, first.agent, first.path, self.label, self.text, self.saves, self.suggested)
        return proposal._replace(remedies=remedies, other_agents=others, plan=partial(_plan, self), stored_id=self.id)


def _plan(offer: Offer, locked: "Locked") -> "Operation":
    if offer.kind == "move_topic":
        from vaultkeeper.features.audit.remedies import plan_procedure_move

        return plan_procedure_move(locked, offer.targets[0])
    from vaultkeeper.features.purge.retiring import plan_retiring

    return plan_retiring(locked, offer.targets, kind=offer.kind).operation
