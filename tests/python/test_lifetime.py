"""No process, file or shared memory outlasts its use, and no death causes a hang."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import tensorvp
from processes import ENDLESS, SLOW, descendants, is_running, run_python, start_python, wait_until

TELLS = "progress=lambda *_: print('running')"
WORK = {
    "run": f"tensorvp.run('{ENDLESS}', set={SLOW}, timing_only=True, trace='draft.json', {TELLS})",
    "launch": f"tensorvp.Session(set={SLOW}).load('{ENDLESS}', timing_only=True).run({TELLS})",
    # The first point ends at once, and the other two never do.
    "sweep": f"tensorvp.sweep({['gemm:8x8x8', ENDLESS, ENDLESS]}, set={SLOW}, jobs=3, {TELLS})",
}


def started(folder, program):
    owner = start_python(folder, program, start_new_session=True)
    assert owner.stdout.readline() == "running\n"
    return owner, descendants(owner.pid)


@pytest.mark.parametrize("work", WORK)
def test_ctrl_c_leaves_nothing(tmp_path, work):
    program = f"""
        import os, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        descriptors = os.listdir("/proc/self/fd")
        try:
            {WORK[work]}
        except KeyboardInterrupt:
            assert os.listdir("/proc/self/fd") == descriptors
            assert "/memfd:" not in open("/proc/self/maps").read()
            print("then", tensorvp.run("gemm:8x8x8").cycles > 0)"""
    owner, workers = started(tmp_path, program)
    os.killpg(owner.pid, signal.SIGINT)
    output, errors = owner.communicate(timeout=120)
    assert output.endswith("then True\n") and errors == ""
    assert len(workers) == (3 if work == "sweep" else 1) and not any(map(is_running, workers))
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("work", WORK)
def test_a_worker_ends_with_an_owner_that_is_killed(tmp_path, work):
    ignores = "import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN)\n"
    owner, workers = started(tmp_path, ignores + WORK[work])
    owner.kill()
    owner.communicate()
    assert workers
    wait_until(lambda: not any(map(is_running, workers)))
    assert os.listdir(tmp_path) == []


def test_a_forked_copy_neither_uses_the_session_nor_keeps_it_alive(tmp_path):
    program = """
        import os, sys
        session = tensorvp.Session()
        program = session.load("gemm:8x8x8")
        if os.fork() == 0:
            try:
                program.run()
            except tensorvp.InputError as error:
                print(error)
            session.close()
            sys.exit(tensorvp.run("gemm:8x8x8").cycles == 0)
        assert os.wait()[1] == 0 and program.run().cycles > 0
        if os.fork() == 0:
            print(session.pid)
        sys.stdin.read()"""
    reading, writing = os.pipe()
    owner = start_python(tmp_path, program, stdin=reading)
    try:
        assert "belongs to the process that this one was forked from" in owner.stdout.readline()
        worker = int(owner.stdout.readline())
        assert is_running(worker)
        owner.kill()
        wait_until(lambda: not is_running(worker))
    finally:
        os.close(reading)
        os.close(writing)
    assert owner.communicate()[1] == ""


def test_a_session_that_is_left_open_ends_with_python(tmp_path):
    assert not is_running(int(run_python(tmp_path, "s = tensorvp.Session(); print(s.pid)")))


def test_a_session_outlives_the_thread_that_opened_it():
    with ThreadPoolExecutor(1) as thread:
        session = thread.submit(tensorvp.Session).result()
    with session:
        assert session.load("gemm:8x8x8").run().cycles > 0


@pytest.mark.parametrize("is_idle", [False, True])
def test_a_worker_that_dies_raises(is_idle):
    with tensorvp.Session(set=SLOW) as session:
        program = session.load(ENDLESS, timing_only=True)
        if is_idle:
            os.kill(session.pid, signal.SIGKILL)
            wait_until(lambda: not is_running(session.pid))
        with pytest.raises(tensorvp.WorkerError, match=r"ended with signal 9 \(Killed\)"):
            program.run(progress=lambda *_: os.kill(session.pid, signal.SIGKILL))
        with pytest.raises(tensorvp.InputError, match="closed by WorkerError"):
            program.run()


def test_another_thread_can_close_a_session_that_is_running():
    is_running_now = threading.Event()
    with ThreadPoolExecutor(1) as thread, tensorvp.Session(set=SLOW) as session:
        program = session.load(ENDLESS, timing_only=True)
        launch = thread.submit(program.run, progress=lambda *_: is_running_now.set())
        assert is_running_now.wait(120)
        session.close()
        with pytest.raises(tensorvp.InputError, match="the session is closed"):
            launch.result(120)


def test_a_callback_cannot_launch():
    with tensorvp.Session() as session:
        program = session.load("gemm:8x8x8")
        with pytest.raises(tensorvp.InputError, match="a progress callback cannot use"):
            program.run(progress=lambda *_: program.run())


def test_the_only_socket_of_a_worker_is_a_unix_one():
    with tensorvp.Session() as session:
        session.load("gemm:8x8x8").run()
        files = [os.readlink(file) for file in Path(f"/proc/{session.pid}/fd").iterdir()]
        (inode,) = (file[8:-1] for file in files if file.startswith("socket:"))
        assert inode in Path(f"/proc/{session.pid}/net/unix").read_text().split()


def test_the_hidden_command_is_not_for_users(tvp):
    assert "worker" not in tvp.call("--help").stdout
    assert "only the Python package starts a worker" in tvp.refusal("worker", "99")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"do": "dance"}, "cannot do 'dance'"),
        ({"do": 3}, "field 'do' is malformed"),
        ({"do": "launch", "id": 99}, "not loaded"),
        ({"do": "launch", "id": 1e300}, "not whole"),
        ({"do": "load", "arguments": [1]}, "field 'arguments' is malformed"),
    ],
)
def test_a_malformed_request_is_refused(fields, message):
    with tensorvp.Session() as session:
        with pytest.raises(tensorvp.InputError, match=message):
            session._worker.request(fields, {})
        assert session.load("gemm:8x8x8").run().cycles > 0
