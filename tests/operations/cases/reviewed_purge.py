from scratch import SMALL

from vaultkeeper.inbox.review import apply_review


def prepare(vault):
    vault.write("notes.md", SMALL)
    vault.write("charter.md", "## Rules\n\n- Close every XML tag. #patch\n- The season opens in April.\n")
    vault.configure(charter="charter.md", model="old")
    vault.command("purge", "--to", "new")


def act(vault):
    with vault.locked() as locked:
        apply_review(locked, None)
