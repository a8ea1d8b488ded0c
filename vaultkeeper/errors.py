"""Failures that a user can cause. Each message gives the cause and the next step.

What to say when an optional dependency is not installed.
"""


class VaultkeeperError(Exception):
    """A wrong call or config."""


class NoteError(VaultkeeperError):
    """A note could not be read or safely written."""


def missing_extra(name: str) -> VaultkeeperError:
    return VaultkeeperError(
        f"The optional extra vaultkeeper[{name}] is not installed. "
        f'To add it, run this in a clone of vaultkeeper: pip install ".[{name}]"'
    )
