"""A Session loads once and launches many times."""

import gc
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorvp
from harness import fault_file, make_model, measures_memory, node, normal
from onnx import TensorProto
from processes import is_running, resources_of

LAYER = make_model(
    [node("MatMul", "x w", "h"), node("Add", "h bias", "y")],
    {"x": (TensorProto.FLOAT, ["batch", 64]), "bias": (TensorProto.FLOAT, [32])},
    constants={"w": normal(64, 32)},
)
PLATFORMS = ["tpu-v4", "tpu-v6e", "gpu-a100"]


def inputs(batch=1, seed=0):
    return {"x": normal(batch, 64, seed=seed), "bias": normal(32, seed=seed)}


@pytest.fixture
def session():
    with tensorvp.Session(platform="tpu-v4") as session:
        yield session


def test_launches_are_runs_and_their_outputs_last():
    with tensorvp.Session("tpu-v5e", set={"mxu.rows": 64}) as session:
        program = session.load(LAYER, precision="fp32")
        results = [program.run(inputs(seed=seed)) for seed in range(3)]
    assert session.closed and not is_running(session.pid)
    for seed, result in enumerate(results):
        alone = tensorvp.run(
            LAYER, inputs(seed=seed), platform="tpu-v5e", set={"mxu.rows": 64}, precision="fp32"
        )
        assert np.array_equal(result.output, alone.output)
        assert seed > 0 or result.layers == alone.layers


def test_new_shapes_compile_it_again(session):
    program = session.load(LAYER)
    for batch in [*range(1, 12), 1, 2, 11]:
        given = inputs(batch, seed=batch)
        assert np.array_equal(program.run(given).output, tensorvp.run(LAYER, given).output)
    with pytest.raises(tensorvp.InputError, match=r"^graph.onnx: .* the model takes \[batch,64\]"):
        program.run({"x": normal(2, 3)})


def test_a_missing_input_is_that_of_the_load_and_never_of_an_earlier_launch(session):
    bias = np.ones(32, np.float32)
    program = session.load(LAYER, {"bias": bias})
    bias[:] = 5
    for batch in 1, 2:
        x = np.zeros((batch, 64))
        assert (program.run({"x": x, "bias": bias}).output == 5).all()
        assert (program.run({"x": x}).output == 1).all()


def test_an_input_that_decides_a_shape(session):
    examples = {"x": normal(12), "shape": np.array([3, 4])}
    program = session.load(make_model([node("Reshape", "x shape", "y")], examples), examples)
    for shape in (3, 4), (6, 2), (3, 4):
        assert program.run(examples | {"shape": shape}).output.shape == shape


def test_it_goes_on_after_errors(session):
    program = session.load("gemm:64x64x64")
    expected = program.run().output
    with pytest.raises(tensorvp.InputError, match=r"missing\.onnx"):
        session.load("missing.onnx")
    with pytest.raises(tensorvp.InputError, match="no option 'platform'"):
        program.run(platform="tpu-v6e")
    with pytest.raises(tensorvp.SimulationError, match="still running after 50 cycles"):
        program.run(max_cycles=50)
    assert program.run(timing_only=True).outputs == {}
    checked = program.run(check_hazards=True)
    assert checked.json["hazards"] == [] and np.array_equal(checked.output, expected)


def test_a_gpu_says_that_it_cannot_skip_its_values():
    with tensorvp.Session("gpu-a100") as session:
        early = session.load("gemm:8x8x8", timing_only=True).run()
        late = session.load("gemm:8x8x8").run(timing_only=True)
    for result in early, late:
        assert result.outputs and "--timing-only changes nothing" in " ".join(result.notes)


def test_paths_start_from_the_current_folder(session, tvp, monkeypatch):
    monkeypatch.chdir(tvp.folder)
    program = session.load(tvp.save(LAYER))
    np.savez("inputs.npz", **inputs())
    assert np.array_equal(program.run("inputs.npz").output, program.run(inputs()).output)
    monkeypatch.chdir("/")
    assert program.run(inputs(batch=2)).output.shape == (2, 32)


def test_a_slice_and_its_faults(tvp, monkeypatch):
    monkeypatch.chdir(tvp.folder)
    fault_file(tvp, "link: [0, 0, 0], port: x+, slowdown: 10")
    options = {"slice": "2x2x1", "faults": "faults.yaml"}
    with tensorvp.Session(**options) as session:
        program = session.load("allreduce:64KiB")
        slow = program.run()
        with pytest.raises(tensorvp.InputError, match="belongs to the session"):
            program.run(faults="faults.yaml")
    assert slow.cycles == tensorvp.run("allreduce:64KiB", **options).cycles
    assert slow.cycles > tensorvp.run("allreduce:64KiB", slice="2x2x1").cycles


def test_a_launch_takes_faults_of_memories(session, tvp):
    fault_file(tvp, "tensor: w, byte: 3, bits: [6]")
    file = tvp.folder / "faults.yaml"
    assert session.load(LAYER).run(inputs(), faults=file).json["ecc"]["corrected"] == 1
    with pytest.raises(tensorvp.InputError, match="belongs to a launch"):
        tensorvp.Session(faults=file)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"platform": "tpu-v99"}, "tpu-v99"),
        ({"platform": "gpu-a100", "slice": "2x2"}, "--slice"),
        ({"set": {"mxu.model": "lockstep"}}, "needs tensorvp.run"),
        ({"precision": "bf16"}, "no option 'precision'"),
    ],
)
def test_a_bad_machine_is_refused_at_once(options, message):
    with pytest.raises(tensorvp.InputError, match=message):
        tensorvp.Session(**options)


def test_use_after_close(session):
    program = session.load(LAYER)
    session.close()
    for use in program.run, lambda: session.load(LAYER):
        with pytest.raises(tensorvp.InputError, match="the session is closed"):
            use()


def test_a_session_ends_once_nothing_refers_to_it():
    session = tensorvp.Session()
    pid, program = session.pid, session.load(LAYER)
    del session
    assert program.run().cycles > 0
    del program
    assert not is_running(pid)


def products_on(platform):
    with tensorvp.Session(platform) as session:
        program = session.load("gemm:64x64x64")
        results = [program.run({"a": n * np.eye(64), "b": np.eye(64)}) for n in range(20)]
    assert all(np.array_equal(it.output, n * np.eye(64)) for n, it in enumerate(results))
    return [(result.json["platform"], result.cycles) for result in results]


def test_three_platforms_in_turn_and_two_from_two_threads(tvp):
    in_turn = [products_on(platform) for platform in PLATFORMS]
    for platform, results in zip(PLATFORMS, in_turn, strict=True):
        assert results[0] == (platform, tvp.json("run", "gemm:64x64x64", "-p", platform)["cycles"])
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(products_on, PLATFORMS[:2])) == in_turn[:2]
        runs = threads.map(lambda it: tensorvp.run("gemm:64x64x64", platform=it), PLATFORMS)
        assert [run.cycles for run in runs] == [results[0][1] for results in in_turn]


def test_threads_that_share_a_session_take_turns(session):
    program = session.load(LAYER)

    def bias_through(n):
        return program.run({"x": np.zeros((1 + n % 3, 64)), "bias": np.full(32, n)}).output.mean()

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(bias_through, range(200))) == list(range(200))


def leaks_of(work, rounds, *pids):
    """What grows in most rounds. A heap or a cache may still grow now and then."""
    counts = []
    for _ in range(rounds + 1):
        work()
        gc.collect()
        counts.append({(pid, kind): n for pid in pids for kind, n in resources_of(pid).items()})
    steps = {key: np.diff([count[key] for count in counts]) for key in counts[0]}
    return {kind for (_, kind), growth in steps.items() if np.median(growth) > 0}


@measures_memory
def test_ten_thousand_launches_leak_nothing(session):
    program, given = session.load(LAYER), inputs()

    def launch():
        for _ in range(1000):
            program.run(given)

    assert leaks_of(launch, 10, os.getpid(), session.pid) == set()


@measures_memory
def test_programs_are_unloaded_unless_they_are_kept(session):
    def load():
        return session.load("gemm:512x8x512", {"a": normal(512, 512)})

    kept = []
    assert leaks_of(load, 10, session.pid) == set()
    assert leaks_of(lambda: kept.append(load()), 10, session.pid) == {"bytes", "mappings"}
