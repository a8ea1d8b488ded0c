import time

from scratch import SMALL

from vaultkeeper.keeper.run import accept_proposals
from vaultkeeper.report import proposal_id
from vaultkeeper.vault.folder import Vault


def prepare(vault):
    for name in ("Luna", "Chef"):
        vault.write(f"{name}/notes.md", SMALL)
    vault.write("vaultkeeper.yaml", "# The crew.\nagents:\n  # She came first.\n  luna:\n    notes: Luna/notes.md\n")
    vault.keep()


def act(vault):
    accept_proposals(Vault.open(vault.root), time.time(), proposal_id("add_agent", None, *["Chef/notes.md"] * 2))
