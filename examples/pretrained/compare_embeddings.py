"""Run embedding jobs on the simulated SparseCores, and compare with PyTorch."""

import itertools
import sys
import tempfile
from pathlib import Path

import compare
import numpy as np
import torch

LIMIT = 1e-5
ROWS, WIDTH, BAGS = 5000, 48, 600
RATE = 0.05
OPTIMIZERS = {
    "sgd": torch.optim.SGD,
    "adagrad": torch.optim.Adagrad,
    "adam": torch.optim.SparseAdam,
}


def ragged_batch() -> dict[str, torch.Tensor]:
    """A tenth of the bags are empty, and the lowest ids come up hundreds of times."""
    sizes = torch.randint(1, 40, (BAGS,)) * (torch.rand(BAGS) > 0.1)
    count = int(sizes.sum())
    return {
        "table": torch.randn(ROWS, WIDTH),
        "ids": (ROWS * torch.rand(count) ** 3).long(),
        "offsets": sizes.cumsum(0) - sizes,
        "weights": torch.rand(count) + 0.5,
        "gradient": torch.randn(BAGS, WIDTH),
    }


def with_pytorch(data: dict[str, torch.Tensor], mode: str, optimizer: str) -> list[torch.Tensor]:
    """In float64, so that the distance is our rounding alone."""
    bag = torch.nn.EmbeddingBag.from_pretrained(
        data["table"].double(), freeze=False, mode=mode.replace("weighted", "sum"), sparse=True
    )
    weights = data["weights"].double() if mode == "weighted" else None
    pooled = bag(data["ids"], data["offsets"], weights)
    pooled.backward(data["gradient"].double())
    OPTIMIZERS[optimizer](bag.parameters(), lr=RATE).step()
    return [pooled.detach(), bag.weight.detach()]


def with_tensorvp(data: dict[str, torch.Tensor], mode: str, optimizer: str) -> list[torch.Tensor]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lines = ["kind: embedding", f"combiner: {mode.replace('weighted', 'sum')}"]
        lines.append(f"optimizer: {{name: {optimizer}, learning_rate: {RATE}}}")
        for key, value in data.items():
            if key != "weights" or mode == "weighted":
                np.save(folder / f"{key}.npy", value.numpy())
                lines.append(f"{key}: {key}.npy")
        (folder / "job.yaml").write_text("\n".join(lines))
        report = compare.run(folder / "job.yaml", "--outputs", folder / "out")
        return [torch.from_numpy(np.load(output["file"])) for output in report["outputs"]]


def main() -> None:
    torch.manual_seed(0)
    data = ragged_batch()
    errors = []
    print("Relative L2 distance from PyTorch\nbags      optimizer    pooled     table")
    for case in itertools.product(["sum", "mean", "weighted"], OPTIMIZERS):
        for ours, theirs in zip(with_tensorvp(data, *case), with_pytorch(data, *case), strict=True):
            errors.append(float((ours - theirs).norm() / theirs.norm()))
        print(f"{case[0]:10}{case[1]:9}{errors[-2]:10.1e}{errors[-1]:10.1e}")
    sys.exit(0 if all(error <= LIMIT for error in errors) else 1)


if __name__ == "__main__":
    main()
