"""The command line: `tensorvp` once the package is installed, and `python -m tensorvp`."""

import os
import signal
import sys

from ._worker import PROGRAM


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would too
    os.execv(PROGRAM, ["tensorvp", *sys.argv[1:]])


if __name__ == "__main__":
    main()
