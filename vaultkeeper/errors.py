"""Failures that a user can cause. Each message gives the cause and the next step."""

MAX_ANSWER_BYTES = 1_000_000  # of a command or a server


class VaultkeeperError(Exception):
    """A wrong call or config."""


class NoteError(VaultkeeperError):
    """A note could not be read or safely written."""


class SourceError(Exception):
    """The message is a lower-case clause that names the cause for the owner. It holds no secret and no full URL."""


class StatusError(SourceError):
    """A server answered, but not with success."""

    def __init__(self, status: int) -> None:
        super().__init__(f"the server answered {status}")
        self.status = status


class TimedOutError(SourceError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"it timed out after {seconds:g} s")


class TooLargeError(SourceError):
    def __init__(self) -> None:
        super().__init__("it gave more than 1 MB")


def missing_extra(name: str) -> VaultkeeperError:
    return VaultkeeperError(
        f"The optional extra vaultkeeper[{name}] is not installed. "
        f'To add it, run this in a clone of vaultkeeper: pip install ".[{name}]"'
    )
