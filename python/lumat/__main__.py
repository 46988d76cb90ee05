"""The `lumat` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would only note Ctrl-C until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(["lumat", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
