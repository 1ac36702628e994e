"""Starts Python programs that use the package, and looks at processes through /proc."""

import os
import subprocess
import sys
import textwrap
import time
from contextlib import suppress
from pathlib import Path

from harness import PACKAGE_FOLDER

# With so little VMEM, this product would take hours.
ENDLESS, SLOW = "gemm:49152x49152x49152", {"vmem.size": "256KiB"}


def start_python(folder, program, **options):
    """Its temporary files go into `folder`, too."""
    return subprocess.Popen(
        [sys.executable, "-u", "-c", "import tensorvp\n" + textwrap.dedent(program)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(PACKAGE_FOLDER), "TMPDIR": str(folder)},
        text=True,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
    )


def run_python(folder, program):
    """What it prints. It must succeed, and leave standard error empty."""
    process = start_python(folder, program)
    output, errors = process.communicate(timeout=600)
    assert (process.returncode, errors) == (0, "")
    return output


def descendants(pid):
    children = []
    for task in Path(f"/proc/{pid}/task").glob("*"):
        with suppress(FileNotFoundError, ProcessLookupError):
            children += map(int, (task / "children").read_text().split())
    return children + [it for child in children for it in descendants(child)]


def state_of(pid):
    """S while it waits, and Z once it has ended."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def is_running(pid):
    return state_of(pid) != "Z"


def wait_until(condition):
    """The limit only keeps a failure from hanging."""
    limit = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < limit
        time.sleep(0.01)


def resources_of(pid):
    wait_until(lambda: pid == os.getpid() or state_of(pid) == "S")
    proc = Path(f"/proc/{pid}")
    return {
        "bytes": int((proc / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE"),
        "descriptors": len(os.listdir(proc / "fd")),
        "mappings": (proc / "maps").read_text().count("\n"),
    }
