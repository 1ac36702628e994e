"""How inputs are read, and which of them compile a session's program again."""

import copy

import numpy as np
import onnx
import pytest
import tensorvp
from firmware import build
from harness import make_model, node
from onnx import TensorProto, numpy_helper

VECTOR = TensorProto.FLOAT, ["n"]
SUM = make_model([node("Add", "a b", "y")], {"a": VECTOR, "b": VECTOR})
WIDEN = make_model(
    [node("Cast", "x", "y", to=TensorProto.FLOAT)], {"x": (TensorProto.BFLOAT16, [3])}
)


def plus(number):
    constants = {"w": np.full(1, number, np.float32)}
    return make_model([node("Add", "a w", "y")], {"a": VECTOR}, constants=constants)


@pytest.fixture
def session(tvp, monkeypatch):
    monkeypatch.chdir(tvp.folder)
    with tensorvp.Session() as session:
        yield session


def test_files_of_new_shapes_compile_it_again(session):
    np.savez("two.npz", a=[1, 2], b=[10, 20])
    np.savez("three.npz", a=[1, 2, 3], b=[10, 20, 30])
    np.save("b.npy", [10, 20, 30, 40])
    onnx.save_tensor(numpy_helper.from_array(np.full(5, 7, np.float32)), "b.pb")
    program = session.load(SUM, "two.npz")
    assert program.run("three.npz").output.tolist() == [11, 22, 33]
    assert program.run({"a": np.ones(4), "b": "b.npy"}).output.tolist() == [11, 21, 31, 41]
    assert program.run({"a": np.ones(5), "b": "b.pb"}).output.tolist() == [8] * 5
    assert program.run({"a": np.ones(6), "b": np.ones(6)}).output.tolist() == [2] * 6
    assert program.run({"a": [0, 0]}).output.tolist() == [10, 20]


def test_a_bad_file_gets_the_simulators_message(session, tvp):
    (tvp.folder / "cut.npy").write_bytes(b"\x93NUMPY")
    (tvp.folder / "cut.npz").write_bytes(b"PK\3\4")
    program = session.load(tvp.save(SUM))
    for inputs in {"a": "missing.npy"}, {"a": "cut.npy"}, "cut.npz":
        with pytest.raises(tensorvp.InputError) as alone:
            tensorvp.run(tvp.folder / "model.onnx", inputs)
        with pytest.raises(tensorvp.InputError) as launched:
            program.run(inputs)
        assert str(launched.value).split(": ")[-1] == str(alone.value).split(": ")[-1]


def test_every_input_decides_a_shape(session):
    model = make_model([node("ConstantOfShape", "shape", "y")], {"shape": np.array([2, 3])})
    program = session.load(model, {"shape": [2, 3]})
    for shape in (4, 5), (2, 3):
        assert program.run({"shape": shape}).output.shape == shape


def test_a_model_is_as_it_was_loaded(session, tvp):
    model = copy.deepcopy(plus(1))
    in_memory, on_disk = (session.load(it, {"a": [0, 0]}) for it in (model, tvp.save(model)))
    model.CopyFrom(plus(2))
    model.doc_string = "of another size"
    tvp.save(model)
    assert in_memory.run({"a": [0, 0, 0]}).output.tolist() == [1, 1, 1]
    assert on_disk.run({"a": [5, 5]}).output.tolist() == [6, 6]
    with pytest.raises(tensorvp.InputError, match="has changed since it was loaded"):
        on_disk.run({"a": [0, 0, 0]})


def test_a_dimension_that_a_launch_sets_has_no_note(session):
    program = session.load(SUM)
    assert program.run({"a": [1], "b": [2]}).notes == []
    assert "dimension 'n' is not set" in program.run().notes[0]


def test_a_program_without_values_says_so(session):
    program = session.load(SUM, timing_only=True)
    with pytest.raises(tensorvp.InputError, match="load it again without"):
        program.run(timing_only=False)
    with pytest.raises(tensorvp.InputError, match=r"of the load\(\)"):
        _ = program.run().output


def test_uint16_is_bits_only_in_a_file(session, tvp):
    numbers = {"x": np.array([1, 2, 300], np.uint16)}
    np.save("bits.npy", np.array([0x3F80, 0x4000, 0x4040], np.uint16))
    assert tvp.call("compile", tvp.save(WIDEN), "-o", "model.elf").returncode == 0
    for workload in WIDEN, "model.elf":
        program = session.load(workload)
        assert tensorvp.run(workload, numbers).output.tolist() == [1, 2, 300]
        assert program.run(numbers).output.tolist() == [1, 2, 300]
        assert program.run({"x": [4, 5, 6]}).output.tolist() == [4, 5, 6]
        assert program.run({"x": "bits.npy"}).output.tolist() == [1, 2, 3]


def test_firmware_needs_the_type_of_a_list(session, tvp):
    source = '#include <stdio.h>\nint a[4];\nint main(void) { printf("%d %d", a[0], a[1]); }'
    firmware = build(tvp, source)
    for run in session.load(firmware).run, lambda inputs: tensorvp.run(firmware, inputs):
        for inputs in {"a": [7, 8]}, {"a": 7}, {"a:16": [7, 8]}:
            with pytest.raises(tensorvp.InputError, match="firmware needs its type"):
                run(inputs)
        for inputs in {"a:int32": [7, 8]}, {"a": np.array([7, 0, 8, 0], np.uint16)}:
            assert run(inputs).json["console"] == "7 8"
