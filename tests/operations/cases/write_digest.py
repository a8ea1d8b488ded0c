from datetime import date, timedelta

from crowded import accept
from scratch import notes


def prepare(vault):
    vault.write("notes.md", notes([f"- {date.today() - timedelta(7)}: A seal slept on the slipway.\n"]))
    layers = 'layers:\n      digest: {path: "Digests/*.md", every: 7d}\n'
    vault.write("vaultkeeper.yaml", f"# Our crew\nagents:\n  pilot:\n    notes: notes.md\n    {layers}")
    vault.keep()


def act(vault):
    accept(vault, [each for each in vault.check().proposals if each.kind == "write_digest"])
