"""Seeded random ONNX graphs, and random legal platforms."""

import numpy as np
from harness import make_model, settings
from onnx import TensorProto, helper


class Builder:
    """Each rule adds a few nodes after a tensor, and returns the result's name and shape."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.nodes, self.inputs, self.constants, self.tensors = [], {}, {}, []

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def between(self, low, high):
        return int(self.random.integers(low, high + 1))

    def size(self):
        return self.pick(1, 2, 3, 4, 5, 8, 12, 17, 32, 70, 130, 300)

    def axis(self, shape):
        return self.between(0, len(shape) - 1)

    def constant(self, value):
        self.constants[name := f"c{len(self.constants)}"] = np.asarray(value)
        return name

    def given(self, value):
        self.inputs[name := f"x{len(self.inputs)}"] = np.asarray(value)
        return name

    def floats(self, shape, scale=1.0, place=None):
        value = (self.random.standard_normal(shape) * scale).astype(np.float32)
        return (place or self.pick(self.constant, self.constant, self.given))(value)

    def like(self, shape):
        """An earlier tensor that broadcasts to the shape, or a new one."""
        earlier = [name for name, other in self.tensors if other == shape]
        if earlier and self.pick(True, False):
            return self.pick(*earlier)
        return self.floats([self.pick(n, n, 1) for n in shape[self.axis(shape) :]])

    def op(self, kind, *inputs, **attributes):
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def unary(self, x, shape):
        return self.op(self.pick("Relu", "Tanh", "Sigmoid", "Erf", "Neg", "Abs", "Elu"), x), shape

    def binary(self, x, shape):
        return self.op(self.pick("Add", "Sub", "Mul", "Max"), x, self.like(shape)), shape

    def where(self, x, shape):
        mask = self.given(self.random.random(shape[self.axis(shape) :]) < 0.5)
        return self.op("Where", mask, x, self.like(shape)), shape

    def transpose(self, x, shape):
        order = self.random.permutation(len(shape)).tolist()
        return self.op("Transpose", x, perm=order), [shape[i] for i in order]

    def reshape(self, x, shape):
        left, result = int(np.prod(shape)), []
        for _ in range(self.between(0, 4)):
            result.append(self.pick(*[n for n in range(1, 200) if left % n == 0]))
            left //= result[-1]
        result.insert(self.between(0, len(result)), left)
        return self.op("Reshape", x, self.constant(result)), result

    def slice(self, x, shape):
        axis, step = self.axis(shape), self.pick(1, 1, 2, 3, -1, -2)
        start = self.between(0, shape[axis] - 1)
        end = self.between(start + 1, shape[axis]) if step > 0 else -(10**9)
        arguments = [self.constant([n]) for n in (start, end, axis, step)]
        size = len(range(shape[axis])[start:end:step])
        return self.op("Slice", x, *arguments), changed(shape, axis, size)

    def concat(self, x, shape):
        axis, size = self.axis(shape), self.between(1, 9)
        pieces = self.random.permutation([x, x, self.floats(changed(shape, axis, size))]).tolist()
        return self.op("Concat", *pieces, axis=axis), changed(shape, axis, 2 * shape[axis] + size)

    def pad(self, x, shape):
        pads = [min(self.pick(0, 0, 1, 2), n - 1) for n in shape * 2]
        y = self.op("Pad", x, self.constant(pads), mode=self.pick("constant", "edge", "reflect"))
        return y, [n + pads[i] + pads[len(shape) + i] for i, n in enumerate(shape)]

    def tile(self, x, shape):
        repeats = [self.pick(1, 1, 2, 3) for _ in shape]
        return self.op("Tile", x, self.constant(repeats)), np.multiply(shape, repeats).tolist()

    def gather(self, x, shape):
        axis, count = self.axis(shape), self.size()
        indices = self.random.integers(-shape[axis], shape[axis], count)
        indices = self.pick(self.given, self.constant)(indices.astype(self.pick("i4", "i8")))
        return self.op("Gather", x, indices, axis=axis), changed(shape, axis, count)

    def reduce(self, x, shape):
        axes = sorted({self.axis(shape), self.axis(shape)})
        y = self.op(kind := self.pick("ReduceMean", "ReduceMax", "ReduceL2"), x, axes=axes)
        if kind == "ReduceL2":  # values in the hundreds would drown later ones in their rounding
            y = self.op("Div", y, self.constant(np.float32(np.take(shape, axes).prod() ** 0.5)))
        if self.pick(True, False):
            return self.op("Add", x, y), shape
        return y, [1 if i in axes else n for i, n in enumerate(shape)]

    def softmax(self, x, shape):
        return self.op(self.pick("Softmax", "LogSoftmax"), x, axis=self.axis(shape)), shape

    def cumsum(self, x, shape):
        options = {"exclusive": self.pick(0, 1), "reverse": self.pick(0, 1)}
        y = self.op("CumSum", x, self.constant(axis := self.axis(shape)), **options)
        return self.op("Div", y, self.constant(np.float32(shape[axis]))), shape

    def layer_norm(self, x, shape):
        axis = self.axis(shape)
        scale = self.floats(shape[axis:])
        return self.op("LayerNormalization", x, scale, axis=axis, epsilon=0.1), shape

    def matmul(self, x, shape):
        batch, size = [self.pick(n, 1) for n in shape[self.pick(0, 9) : -2]], self.size()
        if len(shape) > 1 and self.pick(True, False, False):
            left = self.floats([*batch, size, shape[-2]], shape[-2] ** -0.5)
            return self.op("MatMul", left, x), changed(shape, len(shape) - 2, size)
        right = self.floats([*batch, shape[-1], size], shape[-1] ** -0.5)
        return self.op("MatMul", x, right), [*shape[:-1], size]

    def window(self, shape, dilates=True):
        kernel = [min(self.pick(1, 2, 3, 3, 5), n) for n in shape[2:]]
        dilations = [
            self.pick(1, 1, 2) if dilates and 2 * k <= n else 1
            for k, n in zip(kernel, shape[2:], strict=True)
        ]
        strides = [self.pick(1, 1, 2, 3) for _ in kernel]
        pads = [self.between(0, k // 2) for k in kernel * 2]
        spans = (np.array(kernel) - 1) * dilations + 1 - np.reshape(pads, (2, -1)).sum(0)
        attributes = {"kernel_shape": kernel, "strides": strides, "pads": pads}
        return attributes | ({"dilations": dilations} if dilates else {}), spans

    def conv(self, x, shape):
        if not 3 <= len(shape) <= 5:
            return self.matmul(x, shape)
        window, spans = self.window(shape)
        groups = self.pick(1, *[g for g in (2, 4, shape[1]) if shape[1] % g == 0])
        filters = self.size() if groups == 1 else self.pick(1, 1, 2, 3)
        kernel = window["kernel_shape"]
        scale = (shape[1] / groups * np.prod(kernel)) ** -0.5
        sizes = (np.array(shape[2:]) - 1) * window["strides"] + spans
        if sizes.min() > 0 and self.pick(True, False, False):
            kind, weights = "ConvTranspose", [shape[1], filters, *kernel]
        else:
            kind, weights = "Conv", [groups * filters, shape[1] // groups, *kernel]
            sizes = (shape[2:] - spans) // window["strides"] + 1
        operands = self.floats(weights, scale), self.floats([groups * filters])
        y = self.op(kind, x, *operands, group=groups, **window)
        return y, [shape[0], groups * filters, *sizes.tolist()]

    def pool(self, x, shape):
        if not 3 <= len(shape) <= 5:
            return self.reduce(x, shape)
        window, spans = self.window(shape, dilates=False)
        sizes = (shape[2:] - spans) // window["strides"] + 1
        y = self.op(self.pick("MaxPool", "AveragePool"), x, **window)
        return y, [*shape[:2], *sizes.tolist()]

    def through_integers(self, x, shape):
        counts = self.given(self.random.integers(-9, 9, shape).astype(self.pick("i4", "i8")))
        y = self.op(self.pick("Mul", "Add", "Min"), counts, self.op("Abs", counts))
        return self.op("Add", x, self.op("Cast", y, to=TensorProto.FLOAT)), shape


RULES = [
    "unary", "binary", "binary", "where", "transpose", "transpose", "reshape", "slice", "concat",
    "pad", "tile", "gather", "reduce", "softmax", "cumsum", "layer_norm", "matmul", "matmul",
    "conv", "conv", "pool", "through_integers",
]  # fmt: skip
LARGEST_TENSOR = 400_000


def changed(shape, axis, size):
    return [*shape[:axis], size, *shape[axis + 1 :]]


def random_graph(seed):
    """Returns a model and its inputs."""
    builder = Builder(seed)
    shape = [builder.size() for _ in range(builder.pick(1, 2, 3, 3, 4, 4, 5))]
    while np.prod(shape) > LARGEST_TENSOR:
        shape[builder.axis(shape)] = builder.between(1, 7)
    tensors = builder.tensors
    tensors.append((builder.floats(shape, place=builder.given), shape))
    for _ in range(builder.between(2, 12)):
        source = builder.pick(tensors[-1], tensors[-1], builder.pick(*tensors))
        if np.prod(source[1]) <= LARGEST_TENSOR:
            tensors.append(getattr(builder, builder.pick(*RULES))(*source))
    used = {name for node in builder.nodes for name in node.input}
    outputs = [name for name, _ in tensors[1:] if name not in used or builder.between(0, 9) == 0]
    model = make_model(builder.nodes, builder.inputs, " ".join(outputs), builder.constants)
    return model, builder.inputs


def random_platform(seed):
    pick = Builder([seed, 1]).pick
    keys = dict(
        cores=pick(1, 1, 2, 3, 8, 64),
        mxu__count=pick(1, 2, 3, 4, 16),
        mxu__rows=pick(1, 7, 32, 128, 1024),
        mxu__cols=pick(1, 5, 64, 128, 1024),
        mxu__dataflow=pick("ws", "ws", "os", "is"),
        compiler__preload=pick(True, False),
        compiler__keep_on_chip=pick(True, True, False),
        compiler__reduction_passes=pick(True, False),
        compiler__fewest_folds=pick(True, False),
        compiler__stream_rows=pick(0, 0, 5),
        compiler__tile_memory=pick(0, "128KiB"),
        mxu__overlap=pick(True, False),
        mxu__accumulator_size=pick("4KiB", "1MiB", "1MiB"),
        vmem__size=pick("256KiB", "256KiB", "1MiB", "16MiB"),
        cmem__size=pick("0", "64KiB", "128MiB"),
        dma__count=pick(1, 2, 3, 4),
        dma__latency=pick(0, 300),
        scalar__queue_depth=pick(1, 4, 32),
        hbm__stack_bandwidth=pick("1GB/s", "300GB/s", "50TB/s"),
    )
    keys |= dict(
        compiler__tiled_layouts=pick(True, False),
        compiler__packed_axes=pick(0, 1, 8),
        compiler__thin_products=pick("mxu", "lanes", "quicker"),
        compiler__find_attention=pick(True, False),
        compiler__attention_block=pick(0, 16, 1024),
        compiler__softmax_rows=pick(True, False),
        vpu__lanes=pick(4, 8, 32, 128),
    )
    if keys["mxu__dataflow"] != "ws":
        del keys["compiler__stream_rows"]
    return settings(**keys)


def check_on_random_platform(tvp, seed, reference):
    model, inputs = random_graph(seed)
    precision, tolerance = [("fp32", 1e-4), ("fp32", 1e-4), ("mixed", 0.1), ("bf16", 0.1)][seed % 4]
    options = [*random_platform(seed), "--precision", precision]
    result = tvp.run(model, inputs, *options)
    assert_close(result.outputs, reference(model, inputs), tolerance)
    assert tvp.run(model, inputs, *options, "--timing-only").cycles == result.cycles
    assert tvp.run(model, inputs, *options, "--set=scalar.quantum=0").cycles == result.cycles


def check_on_a_slice(tvp, seed, reference):
    model, inputs = random_graph(seed)
    batch = len(next(iter(inputs.values())))
    data = max(ways for ways in range(1, 8) if batch % ways == 0)
    options = ["--precision=fp32", f"--parallel=data={data},tensor={1 + seed % 3}"]
    result = tvp.run(model, inputs, *options)
    assert_close(result.outputs, reference(model, inputs), 1e-4)
    assert tvp.run(model, inputs, *options, "--timing-only").cycles == result.cycles


def assert_close(outputs, expected_outputs, tolerance):
    for actual, expected in zip(outputs, expected_outputs, strict=True):
        assert actual.shape == expected.shape
        assert np.abs(actual - expected).max() <= tolerance * max(1, np.abs(expected).max())
