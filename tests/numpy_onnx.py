"""The operators that random_graphs.py uses, in NumPy, from ONNX's specification."""

import math

import numpy as np
from onnx import helper, numpy_helper


def taps(kernel, sizes, strides, dilations):
    """For each place in a kernel, the part of a padded image that it meets."""
    for place in np.ndindex(*kernel):
        spans = zip(place, sizes, strides, dilations, strict=True)
        yield (
            (..., *place),
            (..., *(slice(p * d, p * d + (n - 1) * s + 1, s) for p, n, s, d in spans)),
        )


def windows(x, fill, kernel_shape, strides, pads, dilations=None):
    dilations = dilations or [1] * len(strides)
    x = np.pad(x, [(0, 0), (0, 0), *np.reshape(pads, (2, -1)).T], constant_values=fill)
    sizes = (x.shape[2:] - (np.array(kernel_shape) - 1) * dilations - 1) // strides + 1
    return [(place, x[part]) for place, part in taps(kernel_shape, sizes, strides, dilations)]


def mixed(x, weights):
    """`weights` is [group, output, input]."""
    grouped = x.reshape(len(x), len(weights), weights.shape[2], -1)
    return (weights @ grouped).reshape(len(x), -1, *x.shape[2:])


def conv(x, w, bias, group, **window):
    y = sum(
        mixed(part, w[place].reshape(group, -1, w.shape[1]))
        for place, part in windows(x, 0, **window)
    )
    return (y.T + bias[:, None]).T


def conv_transpose(x, w, bias, group, kernel_shape, strides, pads, dilations):
    sizes = (np.array(x.shape[2:]) - 1) * strides + (np.array(kernel_shape) - 1) * dilations + 1
    y = np.zeros((len(x), len(bias), *sizes))
    for place, part in taps(kernel_shape, x.shape[2:], strides, dilations):
        y[part] += mixed(x, w[place].reshape(group, -1, w.shape[1]).swapaxes(1, 2))
    kept = map(slice, pads[: len(sizes)], sizes - pads[len(sizes) :])
    return (y[..., *kept].T + bias[:, None]).T


def log_softmax(x, axis):
    return x - np.logaddexp.reduce(x, axis, keepdims=True)


def cumsum(x, axis, exclusive, reverse):
    sums = np.flip(np.flip(x, int(axis)).cumsum(axis), int(axis)) if reverse else x.cumsum(axis)
    return sums - x * exclusive


def layer_norm(x, scale, axis, epsilon):
    axes = tuple(range(axis, x.ndim))
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon) * scale


OPERATORS = {
    "Relu": lambda x: np.maximum(x, 0),
    "Tanh": np.tanh,
    "Sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
    "Erf": np.vectorize(math.erf),
    "Neg": np.negative,
    "Abs": np.abs,
    "Elu": lambda x: np.maximum(x, 0) + np.expm1(np.minimum(x, 0)),
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Max": np.maximum,
    "Min": np.minimum,
    "Where": np.where,
    "Cast": lambda x, to: np.float64(x),
    "Transpose": lambda x, perm: x.transpose(perm),
    "Reshape": np.reshape,
    "Slice": lambda x, start, end, axis, step: x.take(
        range(x.shape[axis[0]])[start[0] : end[0] : step[0]], axis[0]
    ),
    "Concat": lambda *pieces, axis: np.concatenate(pieces, axis),
    "Pad": lambda x, pads, mode: np.pad(x, pads.reshape(2, -1).T, mode.decode()),
    "Tile": np.tile,
    "Gather": np.take,
    "ReduceMean": lambda x, axes: x.mean(tuple(axes), keepdims=True),
    "ReduceMax": lambda x, axes: x.max(tuple(axes), keepdims=True),
    "ReduceL2": lambda x, axes: np.sqrt((x * x).sum(tuple(axes), keepdims=True)),
    "Softmax": lambda x, axis: np.exp(log_softmax(x, axis)),
    "LogSoftmax": log_softmax,
    "CumSum": cumsum,
    "LayerNormalization": layer_norm,
    "MatMul": np.matmul,
    "Conv": conv,
    "ConvTranspose": conv_transpose,
    "MaxPool": lambda x, **window: np.max([part for _, part in windows(x, -np.inf, **window)], 0),
    "AveragePool": lambda x, **window: np.nanmean(
        [part for _, part in windows(x, np.nan, **window)], 0
    ),
}


def evaluate(model, inputs):
    given = {it.name: numpy_helper.to_array(it) for it in model.graph.initializer} | inputs
    values = {
        name: x.astype(np.float64) if x.dtype == np.float32 else x for name, x in given.items()
    }
    for node in model.graph.node:
        attributes = {it.name: helper.get_attribute_value(it) for it in node.attribute}
        values[node.output[0]] = OPERATORS[node.op_type](*map(values.get, node.input), **attributes)
    return [values[output.name] for output in model.graph.output]
