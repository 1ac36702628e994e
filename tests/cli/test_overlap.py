"""Only dependencies order kernels, so independent ones overlap and dependent ones do not."""

import pytest
from harness import make_model, node, normal, settings
from onnx import TensorProto
from random_graphs import random_graph, random_platform

SQUARE = TensorProto.FLOAT, [512, 512]
WAVES = [node("Sin", "c", "d"), node("Cos", "d", "e"), node("Tan", "e", "q")]


@pytest.mark.parametrize("platform", ["tpu-v4", "tpu-v5e"])
def test_a_product_runs_beside_vector_work_unless_it_needs_that(tvp, platform):
    def run(nodes, outputs):
        model = make_model(nodes, dict.fromkeys("abc", SQUARE), outputs)
        return tvp.time(model, "-p", platform, *settings(compiler__profile="tuned"))

    apart = run([*WAVES, node("MatMul", "a b", "p")], "p q")
    in_turn = run([*WAVES, node("MatMul", "q b", "p")], "p q")
    assert apart.cycles < 0.85 * in_turn.cycles
    assert apart.total("cycles") == apart.cycles
    assert all(layer["utilisation"] <= 1 for layer in apart.report["layers"])


def test_memory_that_is_used_again_orders_its_users(tvp):
    """Eight independent chains in a VMEM that holds the values of only a few."""
    nodes, inputs = [], {}
    for i in range(8):
        inputs[f"x{i}"] = normal(96, 96, seed=i)
        nodes += [node("Softmax", f"x{i}", f"s{i}"), node("MatMul", f"s{i} x{i}", f"y{i}")]
    model = make_model(nodes, inputs, " ".join(f"y{i}" for i in range(8)))
    cramped = tvp.run(model, inputs, "--check-hazards", *settings(cores=1, vmem__size="256KiB"))
    assert cramped.report["hazards"] == []
    for ours, roomy in zip(cramped.outputs, tvp.run(model, inputs).outputs, strict=True):
        assert (ours == roomy).all()


@pytest.mark.parametrize("seed", range(8000, 8040))
def test_a_random_graph_has_no_hazards(tvp, seed):
    options = random_platform(seed) if seed % 4 else ["--parallel=tensor=2"]
    assert tvp.run(*random_graph(seed), *options, "--check-hazards").report["hazards"] == []
