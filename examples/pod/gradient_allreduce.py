"""Set the gradients' all-reduce on 128x32 TPU v3 chips beside its published share of a step.

Kumar et al. (MLSys 2021) give the shares but no step times, so this is no validation. We assume:

- a batch of 16 images or 2 sequences of 512 tokens a chip, and BERT-large's encoder alone;
- two bytes a gradient, sent as a buffer of half as many floats;
- a step of three forward passes, as simulated on one chip, and then the all-reduce;
- no overlap of the two, no optimiser, and no input pipeline.
"""

import json
import math
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import onnx
from onnx import helper

TENSORVP = Path(__file__).parent.parent.parent / "build/bin/tensorvp"


class Builder:
    """Weights are inputs, so the model is small and needs no values."""

    def __init__(self, *shape: int) -> None:
        self.inputs = [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)]
        self.nodes: list[Any] = []
        self.parameters = 0

    def weight(self, *shape: int) -> str:
        self.parameters += math.prod(shape)
        name = f"w{len(self.inputs)}"
        self.inputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
        return name

    def add(self, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def save(self, path: Path) -> None:
        output = helper.make_empty_tensor_value_info(self.nodes[-1].output[0])
        graph = helper.make_graph(self.nodes, "model", self.inputs, [output])
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), str(path))


def resnet50() -> Builder:
    net = Builder(16, 3, 224, 224)

    def conv(x: str, before: int, after: int, side: int, stride: int = 1) -> str:
        weights = net.weight(after, before, side, side), net.weight(after)
        return net.add("Conv", x, *weights, strides=[stride] * 2, pads=[side // 2] * 4)

    x = net.add("Relu", conv("x", 3, 64, 7, 2))
    x, channels = net.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4), 64
    for width, blocks in (64, 3), (128, 4), (256, 6), (512, 3):
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            y = net.add("Relu", conv(x, channels, width, 1))
            y = conv(net.add("Relu", conv(y, width, width, 3, stride)), width, 4 * width, 1)
            shortcut = conv(x, channels, 4 * width, 1, stride) if block == 0 else x
            x, channels = net.add("Relu", net.add("Add", y, shortcut)), 4 * width
    conv(net.add("GlobalAveragePool", x), channels, 1000, 1)
    return net


def bert_large() -> Builder:
    net, x = Builder(2, 512, 1024), "x"

    def add_and_norm(a: str, b: str) -> str:
        return net.add("LayerNormalization", net.add("Add", a, b), net.weight(1024))

    for _ in range(24):
        q, k, v = (
            net.add("Einsum", x, net.weight(1024, 16, 64), equation="blm,mhd->bhld")
            for _ in range(3)
        )
        shares = net.add("Softmax", net.add("Einsum", q, k, equation="bhld,bhkd->bhlk"))
        mixed = net.add("MatMul", shares, v)
        attended = net.add("Einsum", mixed, net.weight(16, 64, 1024), equation="bhld,hdm->blm")
        x = add_and_norm(x, attended)
        wide = net.add("MatMul", x, net.weight(1024, 4096))
        active = net.add("Mul", wide, net.add("Erf", wide))
        x = add_and_norm(x, net.add("MatMul", active, net.weight(4096, 1024)))
    return net


def seconds_of(*workload: str | Path) -> float:
    command = [TENSORVP, "run", *workload, "-p", "tpu-v3", "--timing-only", "--json", "-"]
    return float(json.loads(subprocess.check_output(command))["seconds"])


def main() -> None:
    print(__doc__)
    print("model       gradients, MB  compute, ms  all-reduce, ms  share, %  published, %")
    for name, net, published in ("ResNet-50", resnet50(), 22), ("BERT-large", bert_large(), 27.3):
        with tempfile.TemporaryDirectory() as folder:
            net.save(Path(folder) / "model.onnx")
            compute = 3 * seconds_of(Path(folder) / "model.onnx", "--precision=bf16")
        size = net.parameters // 2 * 4
        exchange = seconds_of(f"allreduce:{size}", "--slice", "128x32")
        share = 100 * exchange / (compute + exchange)
        times = f"{1e3 * compute:13.2f}{1e3 * exchange:16.2f}"
        print(f"{name:12}{size / 1e6:13.0f}{times}{share:10.1f}{published:14.1f}", flush=True)


if __name__ == "__main__":
    main()
