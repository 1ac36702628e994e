"""Runs tensorvp in a scratch folder, and builds small ONNX models."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

ROOT = Path(__file__).parent.parent
REFERENCE = Path(os.environ.get("TENSORVP_REFERENCE_DIR", "/nonexistent"))
PROGRAM = Path(os.environ.get("TENSORVP", ROOT / "build/bin/tensorvp")).absolute()
PACKAGE_FOLDER = PROGRAM.parent.parent / "python"
IS_SANITIZED = "ASAN_OPTIONS" in os.environ  # which reserves terabytes of addresses


@dataclass
class Result:
    report: dict
    outputs: list

    @property
    def cycles(self):
        return self.report["cycles"]

    def total(self, field):
        return sum(layer[field] for layer in self.report["layers"])


class Tensorvp:
    def __init__(self, folder):
        self.folder = Path(folder)

    def call(self, *arguments, **options):
        command = [PROGRAM, *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=600, **options
        )

    def json(self, *arguments):
        done = self.call(*arguments, "--json", "-")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def refusal(self, *arguments):
        """The message of a command that must fail as bad input."""
        done = self.call(*arguments)
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        return done.stderr

    def save(self, model, name="model.onnx"):
        onnx.save(model, str(self.folder / name))
        return name

    def feed(self, inputs):
        """Saves the arrays, and returns the options that name them."""
        options = []
        for number, (name, value) in enumerate(inputs.items()):
            np.save(self.folder / f"input{number}.npy", value)
            options += ["--input", f"{name}=input{number}.npy"]
        return options

    def result(self, report):
        files = [output["file"] for output in report["outputs"]]
        return Result(report, [np.load(self.folder / file) for file in files if file])

    def run(self, workload, inputs=None, *options):
        if isinstance(workload, onnx.ModelProto):
            workload = self.save(workload)
        fed = self.feed(inputs or {})
        return self.result(self.json("run", workload, *fed, "--outputs", "out", *options))

    def time(self, workload, *options):
        return self.run(workload, {}, "--timing-only", *options)


measures_memory = pytest.mark.skipif(IS_SANITIZED, reason="the sanitizers keep freed memory")


def needs_reference(name):
    """Marks a test for `./dev reference`, and skips it without that file of outside data."""
    skip = pytest.mark.skipif(
        not (REFERENCE / name).exists(), reason=f"TENSORVP_REFERENCE_DIR has no {name}"
    )
    return lambda test: pytest.mark.reference(skip(test))


def fault_file(tvp, *entries):
    """The option that names a file with these entries, each given without its braces."""
    lines = "".join(f"  - {{{entry}}}\n" for entry in entries)
    (tvp.folder / "faults.yaml").write_text(f"faults:\n{lines}")
    return "--faults=faults.yaml"


def settings(**keys):
    """--set options; a double underscore in a name stands for a dot."""
    pairs = [("--set", f"{key.replace('__', '.')}={value}") for key, value in keys.items()]
    return [word for pair in pairs for word in pair]


def node(op, inputs, outputs, **attributes):
    return helper.make_node(op, inputs.split(), outputs.split(), **attributes)


def make_model(nodes, inputs, outputs="y", constants=None, opset=17):
    """`inputs` maps names to example arrays, or to (type, shape) for symbolic shapes."""

    def declare(name, example):
        if isinstance(example, tuple):
            return helper.make_tensor_value_info(name, *example)
        kind = numpy_helper.from_array(example).data_type
        return helper.make_tensor_value_info(name, kind, example.shape)

    graph = helper.make_graph(
        nodes,
        "graph",
        [declare(name, example) for name, example in inputs.items()],
        [helper.make_empty_tensor_value_info(name) for name in outputs.split()],
        [numpy_helper.from_array(np.asarray(v), name) for name, v in (constants or {}).items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def relative_error(actual, expected):
    assert actual.shape == expected.shape
    return np.linalg.norm(actual.astype(np.float64) - expected) / np.linalg.norm(expected)
