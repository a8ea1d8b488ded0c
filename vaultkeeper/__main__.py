"""Where the `vaultkeeper` command starts."""

import atexit
import gc
import os
import sys


def main() -> None:
    # Searching for garbage among modules that are being loaded, or at exit, takes a tenth of a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # The hook runs for every message, and loading click would add a sixth to its time.
    if sys.argv[1:2] == ["hook"] and {"--settings", "--help", "-h"}.isdisjoint(sys.argv):
        from vaultkeeper.integrations.claude_code import serve

        serve(sys.argv[2:])
    else:
        _run_command()


def _run_command() -> None:
    """Taking the modules apart at exit costs a fifteenth of a short command. All output is flushed by then."""
    status = None

    @atexit.register  # first, so that it runs after the handlers of all libraries
    def leave() -> None:
        if isinstance(status, int):
            os._exit(status)

    from vaultkeeper import cli

    try:
        cli.main()
    except SystemExit as end:
        status = end.code or 0
        raise


if __name__ == "__main__":
    main()
