"""Seeded networks of the sizes that architects try. Their weights are inputs, with no data."""

import numpy as np
from harness import make_model, node
from onnx import TensorProto


class Network:
    def __init__(self, seed):
        self.random = np.random.default_rng([seed, 21])
        self.nodes, self.inputs, self.constants = [], {}, {}

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def given(self, *shape):
        self.inputs[name := f"x{len(self.inputs)}"] = (TensorProto.FLOAT, shape)
        return name

    def op(self, kind, *inputs, **attributes):
        self.nodes.append(node(kind, " ".join(inputs), name := f"v{len(self.nodes)}", **attributes))
        return name

    def reshape(self, x, *shape):
        self.constants[name := f"c{len(self.constants)}"] = np.array(shape)
        return self.op("Reshape", x, name)

    def width(self):
        return self.pick(64, 256, 384, 768, 1000, 1024, 2048, 4096)

    def dense(self, x, before, after):
        return self.op("Add", self.op("MatMul", x, self.given(before, after)), self.given(after))

    def norm(self, x, width):
        return self.op("LayerNormalization", x, self.given(width), self.given(width))

    def perceptron(self):
        width = self.width()
        x = self.given(self.pick(1, 16, 100, 512, 2048), width)
        for _ in range(self.pick(1, 2, 4)):
            x = self.dense(x, width, width := self.width())
            x = self.norm(x, width) if self.pick(0, 0, 1) else self.op(self.pick("Relu", "Tanh"), x)
        return self.op("Softmax", x) if self.pick(0, 1) else x

    def convolutions(self):
        channels, side = self.pick(3, 32, 64, 256), self.pick(14, 28, 56)
        x = self.given(self.pick(1, 1, 4, 16), channels, side, side)
        for _ in range(self.pick(1, 3, 5)):
            size, stride, is_depthwise = (
                self.pick(1, 3, 3),
                self.pick(1, 1, 2),
                self.pick(0, 0, 0, 1),
            )
            groups = channels if is_depthwise else 1
            filters = channels if is_depthwise else self.pick(32, 64, 96, 128, 256, 512)
            weights = self.given(filters, channels // groups, size, size)
            window = dict(group=groups, pads=[size // 2] * 4, strides=[stride] * 2)
            x = self.op("Relu", self.op("Conv", x, weights, self.given(filters), **window))
            channels = filters
        return self.op("GlobalAveragePool", x) if self.pick(0, 1) else x

    def encoder(self):
        length, heads, size = self.pick(32, 128, 384, 1024), self.pick(2, 8, 12), self.pick(64, 128)
        width = heads * size
        x = self.given(length, width)
        q, k, v = (
            self.op(
                "Transpose", self.reshape(self.dense(x, width, width), length, heads, size), perm=to
            )
            for to in ([1, 0, 2], [1, 2, 0], [1, 0, 2])
        )
        mixed = self.op("MatMul", self.op("Softmax", self.op("MatMul", q, k)), v)
        mixed = self.reshape(self.op("Transpose", mixed, perm=[1, 0, 2]), length, width)
        x = self.norm(self.op("Add", x, self.dense(mixed, width, width)), width)
        return self.dense(self.op("Relu", self.dense(x, width, 4 * width)), 4 * width, width)


def random_network(seed):
    network = Network(seed)
    result = network.pick(network.perceptron, network.convolutions, network.encoder)()
    return make_model(network.nodes, network.inputs, result, network.constants)
