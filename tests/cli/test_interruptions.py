"""Whatever ends a run early, earlier outputs stay and no draft is left."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import PROGRAM, make_model, node, normal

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


def processes_in(folder):
    return [link for link in Path("/proc").glob("[0-9]*/cwd") if leads_to(link, folder)]


def leads_to(link, folder):
    try:
        return link.samefile(folder)
    except OSError:  # the process has ended, or is another user's
        return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_to_a_sweep_whose_points_are_writing(tvp, number):
    nodes = [node("Neg", "x", "y"), node("Abs", "x", "z")]
    model = tvp.save(make_model(nodes, {"x": normal(4)}, "y z"))
    # Each point has a draft of y, and then waits for ever for a reader of z.
    for point in "point0", "point1":
        (tvp.folder / point).mkdir()
        os.mkfifo(tvp.folder / point / "z.npy")
    command = PROGRAM, "sweep", model, "--vary=seed=1,2", "--jobs=2", "--outputs=."
    with subprocess.Popen(
        command, cwd=tvp.folder, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as sweep:
        while sweep.poll() is None and len(list(tvp.folder.glob("*/.tensorvp-*"))) < 2:
            time.sleep(0.005)
        sweep.send_signal(number)
    deadline = time.monotonic() + 60
    while number == signal.SIGKILL and processes_in(tvp.folder) and time.monotonic() < deadline:
        time.sleep(0.005)
    assert sweep.returncode == -number
    assert (processes_in(tvp.folder), list(tvp.folder.rglob(".tensorvp-*"))) == ([], [])


def test_a_signal_leaves_no_temporary_folder(tvp):
    command = "run gemm:4096x4096x4096 --set=mxu.model=rtl --waves=w.fst".split()
    environment = {**os.environ, "TMPDIR": str(tvp.folder)}
    with subprocess.Popen([PROGRAM, *command], cwd=tvp.folder, env=environment) as run:
        while run.poll() is None and not (folders := list(tvp.folder.glob("tensorvp-*"))):
            time.sleep(0.005)
        (folders[0] / "waves.fst.hier").touch()
        run.terminate()
    assert (run.returncode, list(tvp.folder.iterdir())) == (-signal.SIGTERM, [])


@pytest.mark.parametrize("name", ["w.fst", "w.vcd"])
@pytest.mark.parametrize("share", [0.001, 0.3, 0.99])
def test_a_disk_that_fills_up_under_waves(tvp, name, share):
    command = "cosim", "--vectors=50", "--set=mxu.rows=8", "--set=mxu.cols=8", "--waves", name
    tvp.json(*command)
    good = (tvp.folder / name).read_bytes()
    limit = int(share * len(good))
    done = tvp.call(
        *command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert (done.returncode, f"cannot write {name}" in done.stderr) == (2, True)
    assert [file.read_bytes() for file in tvp.folder.iterdir()] == [good]


@pytest.mark.parametrize(
    "command",
    [
        ["cosim", "--vectors=1", "--json=/dev/null"],
        ["sweep", "gemm:64x64x64", "--outputs=out", "--json=run.json"],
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
    "command",
    ["run gemm:8x8x8", "platforms", "platforms tpu-v4", "operators", "--version", "run --help"],
)
def test_a_full_standard_output(command):
    with open("/dev/full", "w") as full:
        done = subprocess.run([PROGRAM, *command.split()], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, b"cannot write" in done.stderr) == (2, True)


def test_a_log_to_a_full_standard_error():
    with open("/dev/full", "w") as full:
        done = subprocess.run([PROGRAM, "run", "gemm:8x8x8", "--log=cmd"], stderr=full)
    assert done.returncode == 2


def test_a_closed_standard_error_is_not_another_file(tvp):
    tvp.call("run", "gemm:8x8x8", "--log=cmd", "--log-file=log", preexec_fn=lambda: os.close(2))
    assert "note" not in (tvp.folder / "log").read_text()
