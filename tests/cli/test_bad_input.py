"""Each refusal has exit code 2, names its cause, and writes nothing."""

import random

import numpy as np
import onnx
import pytest
from harness import make_model, node, normal
from onnx import TensorProto

X = {"x": normal(2, 300)}


def dense():
    return make_model([node("MatMul", "x w", "y")], X, constants={"w": normal(300, 4)})


@pytest.mark.parametrize("kept", [0, 1, 100, 3000, -8, -1])
def test_a_truncated_model(tvp, kept):
    (tvp.folder / "cut.onnx").write_bytes(dense().SerializeToString()[:kept])
    assert "cut.onnx: " in tvp.refusal("run", "cut.onnx")


def test_files_that_are_not_models(tvp):
    (tvp.folder / "notes.txt").write_text("version 1\nthis is not a model\n")
    assert "notes.txt: not an ONNX model" in tvp.refusal("run", "notes.txt")
    assert "absent.onnx: No such file" in tvp.refusal("run", "absent.onnx")
    assert ".: not a regular file" in tvp.refusal("run", ".")


def test_a_damaged_model_never_crashes(tvp):
    nodes = [node("Conv", "x w", "c", pads=[1, 1], group=2), node("Reshape", "c shape", "r")]
    nodes += [node("Gather", "r at", "g", axis=1), node("Softmax", "g", "y")]
    constants = {"w": normal(2, 1, 3), "shape": [2, -1], "at": [1, 0]}
    whole = make_model(nodes, {"x": normal(1, 2, 6)}, constants=constants).SerializeToString()
    chance, codes = random.Random(0), set()
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] = chance.choice([0, 1, 2, 7, 127, 255])
        (tvp.folder / "damaged.onnx").write_bytes(damaged)
        codes.add(tvp.call("run", "damaged.onnx", errors="replace").returncode)
    assert codes == {0, 2}


def test_every_unknown_operator_is_listed_with_its_nodes(tvp):
    nodes = [node("Relu", f"t{i}", f"t{i + 1}") for i in range(500)]
    nodes[7] = node("Frobnicate", "t7", "t8", name="first")
    nodes[300] = node("Frobnicate", "t300", "t301", name="second")
    nodes.append(node("Relu", "t1", "unused", name="third", domain="org.example"))
    message = tvp.refusal("run", tvp.save(make_model(nodes, {"t0": normal(2)}, "t500")))
    assert "Frobnicate, in nodes 'first', 'second'" in message
    assert "org.example.Relu, in node 'third'" in message


def test_an_unknown_attribute_is_not_ignored(tvp):
    model = tvp.save(make_model([node("Relu", "x", "y", name="act", slope=2)], X))
    assert "node 'act' (Relu): attribute 'slope'" in tvp.refusal("run", model)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"x": normal(3, 300)}, "input 'x' has shape [3,300], but the model takes [2,300]"),
        ({"z": normal(2, 300)}, "there is no input 'z'; the inputs are: x"),
        ({"x": np.array(["text"])}, "dtype '<U4' is not supported"),
        ({"x": np.full((2, 300), 1e200)}, "float32, which cannot hold the value 1e+200"),
    ],
)
def test_an_input_that_does_not_suit_the_model(tvp, inputs, message):
    assert message in tvp.refusal("run", tvp.save(dense()), *tvp.feed(inputs))


def test_a_missing_or_truncated_input_file(tvp):
    command = ["run", tvp.save(dense()), *tvp.feed(X)]
    file = tvp.folder / "input0.npy"
    file.write_bytes(file.read_bytes()[:-1])
    assert "input0.npy: it is truncated" in tvp.refusal(*command)
    file.unlink()
    assert "input 'x': input0.npy: No such file" in tvp.refusal(*command)


def test_an_input_that_decides_a_shape_must_be_given(tvp):
    shape = {"shape": np.int64([300, 2])}
    model = tvp.save(make_model([node("Reshape", "x shape", "y")], X | shape))
    assert "--input shape=FILE" in tvp.refusal("run", model)
    assert tvp.run(model, shape).outputs[0].shape == (300, 2)


@pytest.mark.parametrize("mode", [[], ["--timing-only"]])
@pytest.mark.parametrize("index", [10, -11, 2**40])
def test_an_index_out_of_range(tvp, index, mode):
    ids = {"ids": np.int64([3, index])}
    nodes = [node("Gather", "table ids", "y", name="lookup")]
    model = tvp.save(make_model(nodes, ids, constants={"table": normal(10, 4)}))
    message = tvp.refusal("run", model, *tvp.feed(ids), "--outputs", "out", *mode)
    assert f"layer 'lookup': index {index} is out of range: it must be in [-10, 9]" in message
    assert not (tvp.folder / "out").exists()


def test_an_error_names_the_sizes_that_were_assumed(tvp):
    x = {"x": (TensorProto.FLOAT, ["length"])}
    model = make_model([node("Gather", "x at", "y")], x, constants={"at": 1})
    assert "--dim length=N" in tvp.refusal("run", tvp.save(model))


def test_a_model_larger_than_hbm(tvp):
    assert "does not fit in HBM" in tvp.refusal("run", "gemm:100000x100000x100000")
    model = make_model([node("Relu", "x", "y")], {"x": (TensorProto.FLOAT, [2**20, 2**20])})
    assert "it needs 8 TiB" in tvp.refusal("run", tvp.save(model))


def test_external_weights_must_lie_in_the_models_folder(tvp):
    folder = tvp.folder / "model"
    folder.mkdir()
    onnx.save(dense(), str(folder / "m.onnx"), save_as_external_data=True, location="w.bin")
    external, inline = tvp.run(folder / "m.onnx", X), tvp.run(dense(), X)
    np.testing.assert_array_equal(external.outputs[0], inline.outputs[0])

    (folder / "w.bin").rename(tvp.folder / "w.bin")
    assert "w.bin: No such file" in tvp.refusal("run", folder / "m.onnx")
    (folder / "link.bin").symlink_to(tvp.folder / "w.bin")
    model = onnx.load(str(folder / "m.onnx"), load_external_data=False)
    for location in "../w.bin", str(tvp.folder / "w.bin"), "link.bin":
        model.graph.initializer[0].external_data[0].value = location
        (folder / "m.onnx").write_bytes(model.SerializeToString())
        assert "outside the model's folder" in tvp.refusal("run", folder / "m.onnx")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "give a command"),
        ("run", "workload is required"),
        ("run gemm:8x8", "gemm:MxNxK"),
        ("run gemm:8x0x8", "three positive sizes"),
        ("run gemm:8x8x8 --precision fp64", "fp64"),
        ("run gemm:8x8x8 --seed -1", "not a whole number"),
        ("run gemm:8x8x8 --input a", "NAME=FILE"),
        ("run gemm:8x8x8 --fast", "--fast"),
        ("compile gemm:8x8x8", "give -o"),
    ],
)
def test_a_wrong_command_line(tvp, command, message):
    assert message in tvp.refusal(*command.split())


def test_outputs_appear_together_or_not_at_all(tvp):
    (tvp.folder / "out").mkdir()
    (tvp.folder / "out/c.npy").write_text("earlier")
    assert "cannot write" in tvp.refusal("run", "gemm:8x8x8", "--outputs=out", "--json=out")
    assert [(f.name, f.read_text()) for f in (tvp.folder / "out").iterdir()] == [
        ("c.npy", "earlier")
    ]
