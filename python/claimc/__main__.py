"""The `claimc` command."""

import signal
import sys

from . import _core


def main() -> None:
    # Python's own handler would wait for the command to return.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_core.main(["claimc", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
