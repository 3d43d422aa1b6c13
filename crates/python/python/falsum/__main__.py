"""The `falsum` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the command line in `sys.argv`, and gives its exit code."""
    # Python's handler would wait for the command to end. The binary has none, and dies at once.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(sys.argv)


if __name__ == "__main__":
    sys.argv[0] = "falsum"
    sys.exit(main())
