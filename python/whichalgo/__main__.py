"""The `whichalgo` command."""

import signal
import sys

from . import _native


def main() -> None:
    # Python's own handler would sit on Ctrl-C until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.run(["whichalgo", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
