"""Whatever ends a run early, earlier outputs stay and no draft is left."""

import os
import resource
import signal
import subprocess
import time

import pytest
from harness import PROGRAM

OUTPUTS = "--trace=run.trace", "--json=run.json", "--html=run.html"


@pytest.fixture
def is_untouched(tvp):
    (tvp.folder / "run.json").write_text("earlier")
    return lambda: (
        [(file.name, file.read_text()) for file in tvp.folder.rglob("*") if file.is_file()]
        == [("run.json", "earlier")]
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal(tvp, is_untouched, number):
    command = PROGRAM, "run", "gemm:65536x65536x65536", "--timing-only", *OUTPUTS
    with subprocess.Popen(
        command, cwd=tvp.folder, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as run:
        while run.poll() is None and not any(f.stat().st_size for f in tvp.folder.glob(".tens*")):
            time.sleep(0.005)
        run.send_signal(number)
    assert run.returncode == -number
    assert is_untouched()


@pytest.mark.parametrize(
    "command",
    [
        ["run", "gemm:256x256x256", "--outputs=out", *OUTPUTS],
        ["run", "gemm:256x256x256", "--memory-trace=run.trace", "--json=run.json"],
        ["run", "gemm:64x64x64", "-p", "gpu-t4", "--outputs=out", "--json=run.json"],
        ["compile", "gemm:256x256x256", "-o", "run.json"],
    ],
    ids=" ".join,
)
def test_a_full_disk(tvp, is_untouched, command):
    done = tvp.call(
        *command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    )
    assert (done.returncode, "cannot write" in done.stderr) == (2, True)
    assert is_untouched()


def test_a_closed_pipe(tvp, is_untouched):
    reader, writer = os.pipe()
    os.close(reader)
    command = PROGRAM, "run", "gemm:8192x8192x8192", "--timing-only", "--log=cmd", *OUTPUTS
    done = subprocess.run(command, cwd=tvp.folder, stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == -signal.SIGPIPE
    assert is_untouched()


@pytest.mark.parametrize(
    "command", ["run gemm:8x8x8", "platforms", "platforms tpu-v4", "operators"]
)
def test_a_full_standard_output(command):
    with open("/dev/full", "w") as full:
        done = subprocess.run([PROGRAM, *command.split()], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, b"cannot write" in done.stderr) == (2, True)
