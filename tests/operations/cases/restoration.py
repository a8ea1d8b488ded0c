from scratch import SMALL

from vaultkeeper.features.purge.proposals import restore_lesson


def prepare(vault):
    vault.write("notes.md", SMALL)
    vault.write("charter.md", "## Rules\n\n- Close every XML tag. #patch\n- The season opens in April.\n")
    vault.configure(charter="charter.md", model="old")
    vault.command("purge", "--to", "new")
    vault.command("purge", "--apply")


def act(vault):
    with vault.locked() as locked:
        restore_lesson(locked, locked.vault.config.agents, "XML")
