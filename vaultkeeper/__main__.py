"""Where the `vaultkeeper` command starts."""

import atexit
import gc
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
        from vaultkeeper import cli

        cli.main()


if __name__ == "__main__":
    main()
