"""Run real pretrained models on the simulated chip, and compare the outputs with ONNX Runtime's.

Models that are not in the folder yet are downloaded and exported first.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

HERE = Path(__file__).parent
TENSORVP = HERE.parent.parent / "build/bin/tensorvp"
FP32_LIMIT = 1e-4
BF16_LIMIT = 3e-2
TIMES_PYTORCH_BF16 = 1.5


def exported(name: str, folder: Path) -> Path:
    """PyTorch is slow to load and holds much memory, so it gets a process of its own."""
    if not (folder / name / "bf16_error.txt").exists():
        subprocess.run([sys.executable, HERE / "export.py", name, "--folder", folder], check=True)
    return folder / name


def inputs_of(model: Path) -> dict[str, NDArray[Any]]:
    return {file.stem: np.load(file) for file in model.glob("*.npy")}


def one_thread_session(model: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model / "model.onnx", options)


def run(workload: str | Path, *options: str | Path) -> dict[str, Any]:
    command = [TENSORVP, "run", workload, *options, "--json", "-"]
    report: dict[str, Any] = json.loads(subprocess.check_output(command))
    return report


def simulate(model: Path, *options: str | Path) -> dict[str, Any]:
    inputs = [f"--input={file.stem}={file}" for file in model.glob("*.npy")]
    return run(model / "model.onnx", *inputs, *options)


def compare(model: Path, platform: list[str]) -> bool:
    expected = one_thread_session(model).run(None, inputs_of(model))[0].astype(np.float64)
    pytorch_error = float((model / "bf16_error.txt").read_text())
    one_pass_limit = max(BF16_LIMIT, TIMES_PYTORCH_BF16 * pytorch_error)
    limits = {"fp32": FP32_LIMIT, "declared": one_pass_limit, "bf16": one_pass_limit}
    agrees = True
    for precision, limit in limits.items():
        with tempfile.TemporaryDirectory() as out:
            report = simulate(model, *platform, "--precision", precision, "--outputs", out)
            actual = np.load(report["outputs"][0]["file"])
        error = float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))
        agrees = agrees and error <= limit
        print(
            f"{model.name:12} {precision:9} {error:12.1e} {limit:8.1e} {report['cycles']:11,} "
            f"{report['host']['simulate_seconds']:10.2f}  {'ok' if error <= limit else 'WRONG'}",
            flush=True,
        )
    return agrees


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["resnet18", "minilm", "gpt2"])
    parser.add_argument("--folder", type=Path, default=Path("build/pretrained"))
    parser.add_argument("-p", "--platform", default="tpu-v4")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    platform = ["-p", args.platform, *(f"--set={setting}" for setting in args.set)]
    models = [exported(name, args.folder) for name in args.models]
    print("model        precision  relative L2    limit      cycles  host time, s")
    agreements = [compare(model, platform) for model in models]
    sys.exit(0 if all(agreements) else 1)


if __name__ == "__main__":
    main()
