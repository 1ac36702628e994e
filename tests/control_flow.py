"""ONNX models with loops and branches, each with its inputs and what NumPy gives for them."""

import numpy as np
from harness import make_model, node, normal
from onnx import TensorProto, helper, numpy_helper

TYPES = {"f": TensorProto.FLOAT, "i": TensorProto.INT64, "b": TensorProto.BOOL}


def subgraph(nodes, inputs, outputs, constants=None):
    """Names are written as "h:f", with a letter of TYPES. "i" and "go" are scalars."""

    def declare(word):
        name, kind = word.split(":")
        return helper.make_tensor_value_info(name, TYPES[kind], [] if name in ("i", "go") else None)

    return helper.make_graph(
        nodes,
        "subgraph",
        [declare(word) for word in inputs.split()],
        [declare(word) for word in outputs.split()],
        [numpy_helper.from_array(np.asarray(v), name) for name, v in (constants or {}).items()],
    )


def loop(inputs, outputs, body):
    """A dash stands for an input that is left out."""
    names = ["" if name == "-" else name for name in inputs.split()]
    return helper.make_node("Loop", names, outputs.split(), body=body)


GOES_ON = node("Identity", "go", "go_on")


def recurrence(count, rows=24, width=160):
    """h = tanh(h w + x[i]), as often as the input n says."""
    weights = normal(width, width) / width**0.5
    inputs = {"h": normal(rows, width, seed=1), "x": normal(9, rows, width), "n": np.array(count)}
    steps = [
        node("MatMul", "state w", "product"),
        node("Gather", "x i", "row"),
        node("Add", "product row", "sum"),
        node("Tanh", "sum", "next"),
    ]
    body = subgraph([GOES_ON, *steps], "i:i go:b state:f", "go_on:b next:f")
    model = make_model([loop("n - h", "y", body)], inputs, constants={"w": weights})
    expected = inputs["h"]
    for i in range(count):
        expected = np.tanh(expected @ weights + inputs["x"][i])
    return model, inputs, [expected]


def collatz(start, most=None):
    """It stops by its own condition. With `most`, it also gives each value as a scan output."""
    steps = [
        node("Mod", "value two", "rest"),
        node("Equal", "rest one", "is_odd"),
        node(
            "If",
            "is_odd",
            "next",
            then_branch=subgraph(
                [node("Mul", "value three", "tripled"), node("Add", "tripled one", "up")],
                "",
                "up:i",
            ),
            else_branch=subgraph([node("Div", "value two", "down")], "", "down:i"),
        ),
        node("Greater", "next one", "go_on"),
        node("Add", "steps one", "more_steps"),
        node("Identity", "next", "seen"),
    ]
    outputs = "go_on:b next:i more_steps:i" + (" seen:i" if most else "")
    body = subgraph(steps, "i:i go:b value:i steps:i", outputs)
    numbers = {"zero": 0, "one": 1, "two": 2, "three": 3} | ({"most": most} if most else {})
    names = "last count" + (" path" if most else "")
    nodes = [
        node("Greater", "start one", "starts"),
        loop(f"{'most' if most else '-'} starts start zero", names, body),
    ]
    path = [start]
    while path[-1] > 1 and len(path) - 1 != most:
        path.append(3 * path[-1] + 1 if path[-1] % 2 else path[-1] // 2)
    expected = [np.array(path[-1]), np.array(len(path) - 1), np.array(path[1:], np.int64)]
    inputs = {"start": np.array(start)}
    return make_model(nodes, inputs, names, numbers), inputs, expected[: len(names.split())]


def rotation(count):
    """The carried values trade places, and one is transposed onto itself."""
    inputs = {name: normal(300, 300, seed=i) for i, name in enumerate("abct")}
    steps = [
        node("Identity", "q", "p2"),
        node("Identity", "r", "q2"),
        node("Add", "p q", "r2"),
        node("Transpose", "s", "s2"),
    ]
    body = subgraph([GOES_ON, *steps], "i:i go:b p:f q:f r:f s:f", "go_on:b p2:f q2:f r2:f s2:f")
    a, b, c, t = inputs.values()
    for _ in range(count):
        a, b, c, t = b, c, a + b, t.T
    inputs["n"] = np.array(count)
    nodes = [loop("n - a b c t", "ya yb yc yt", body)]
    return make_model(nodes, inputs, "ya yb yc yt"), inputs, [a, b, c, t]


def triangle(count):
    """The inner loop runs as often as the outer one has, and the outer one stacks its states."""
    inner = subgraph(
        [GOES_ON, node("Mul", "v half", "halved"), node("Add", "halved x", "v2")],
        "i:i go:b v:f",
        "go_on:b v2:f",
    )
    steps = [
        node("Identity", "outer_go", "outer_go_on"),
        loop("j - u", "after", inner),
        node("Softmax", "after", "u2"),
        node("Neg", "u2", "seen"),
    ]
    body = subgraph(steps, "j:i outer_go:b u:f", "outer_go_on:b u2:f seen:f")
    for scalar in body.input[:2]:
        scalar.type.tensor_type.shape.SetInParent()
    inputs = {"x": normal(40, 50), "n": np.array(count)}
    nodes = [loop("n - x", "y states", body), node("ReduceSum", "states", "total", keepdims=0)]
    state, states = inputs["x"], []
    for j in range(count):
        for _ in range(j):
            state = state / 2 + inputs["x"]
        state = np.exp(state) / np.exp(state).sum(1, keepdims=True)
        states.append(-state)
    model = make_model(nodes, inputs, "y states total", {"half": np.float32(0.5)})
    return model, inputs, [state, np.stack(states), np.sum(states, dtype=np.float32)]


def branches(is_true, size=256):
    """One branch multiplies twice, and the other looks up a row that exists only for it."""
    weights, table = normal(size, size) / size**0.5, normal(5, size)
    inputs = {"x": normal(size, size, seed=1), "c": np.array(is_true)}
    inputs["row"] = np.array(99 if is_true else 3)
    heavy = [node("MatMul", "r w", "once"), node("MatMul", "once w", "twice")]
    light = [node("Gather", "table row", "picked"), node("Add", "r picked", "moved")]
    nodes = [
        node("Relu", "x", "r"),
        node(
            "If",
            "c",
            "chosen",
            then_branch=subgraph(heavy, "", "twice:f"),
            else_branch=subgraph(light, "", "moved:f"),
        ),
        node("Sub", "chosen r", "y"),
    ]
    r = np.maximum(inputs["x"], 0)
    expected = (r @ weights @ weights if is_true else r + table[3]) - r
    return make_model(nodes, inputs, constants={"w": weights, "table": table}), inputs, [expected]


def growing(count):
    """Its carried value gets longer, so it can only be unrolled."""
    body = subgraph([GOES_ON, node("Concat", "s x", "s2", axis=0)], "i:i go:b s:f", "go_on:b s2:f")
    inputs = {"x": normal(2, 3), "n": np.array(count)}
    model = make_model([loop("n - x", "y", body)], inputs)
    return model, inputs, [np.tile(inputs["x"], (count + 1, 1))]


CASES = {
    "recurrence": lambda: recurrence(7),
    "no iterations": lambda: recurrence(0),
    "collatz": lambda: collatz(27),
    "collatz never starts": lambda: collatz(1),
    "collatz with its path": lambda: collatz(7, most=100),
    "collatz cut short": lambda: collatz(27, most=10),
    "rotation": lambda: rotation(5),
    "triangle": lambda: triangle(4),
    "then": lambda: branches(True),
    "else": lambda: branches(False),
    "growing": lambda: growing(3),
}
