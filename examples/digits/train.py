"""Train the demo's network, and write it and the held-out samples beside this file.

It needs the packages of ../pretrained/requirements.txt, and scikit-learn for the data.
"""

from pathlib import Path

import numpy as np
import onnx
import torch
from sklearn.datasets import load_digits
from torch import nn

HERE = Path(__file__).parent
HELD_OUT = 450
BRIGHTEST = 16


class Reader(nn.Module):
    """Scores its own answers, so that the accuracy comes out of the chip too."""

    def __init__(self) -> None:
        super().__init__()
        self.network = nn.Sequential(
            nn.Conv2d(1, 16, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(16, 32, 3, padding=1),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Flatten(),
            nn.Dropout(0.3),
            nn.Linear(512, 32),
            nn.ReLU(),
            nn.Linear(32, 10),
        )

    def scores(self, images: torch.Tensor) -> torch.Tensor:
        return self.network(images.unsqueeze(1).float() / BRIGHTEST)

    def forward(self, images: torch.Tensor, labels: torch.Tensor) -> tuple[torch.Tensor, ...]:
        digits = self.scores(images).argmax(1)
        return 100 * (digits == labels).float().mean(), digits


def train(reader: Reader, images: torch.Tensor, labels: torch.Tensor) -> None:
    optimiser = torch.optim.Adam(reader.parameters(), lr=2e-3)
    for _ in range(40):
        for batch in torch.randperm(len(labels)).split(32):
            optimiser.zero_grad()
            nn.functional.cross_entropy(reader.scores(images[batch]), labels[batch]).backward()
            optimiser.step()


def export(reader: Reader, images: torch.Tensor, labels: torch.Tensor) -> None:
    path = HERE / "digits.onnx"
    torch.onnx.export(
        reader,
        (images, labels),
        path,
        input_names=["images", "labels"],
        output_names=["accuracy_percent", "digits"],
        dynamic_shapes=[{0: "samples"}, {0: "samples"}],
        external_data=False,
    )
    model = onnx.load(path)
    for node in model.graph.node:
        node.ClearField("metadata_props")  # stack traces, with the exporting machine's paths
        node.name = node.name.removeprefix("node_")
    onnx.save(model, path)
    np.save(HERE / "images.npy", images.numpy())
    np.save(HERE / "labels.npy", labels.numpy())


def main() -> None:
    torch.manual_seed(0)
    data = load_digits()
    order = torch.randperm(len(data.target))
    images = torch.tensor(data.images, dtype=torch.uint8)[order]
    labels = torch.tensor(data.target)[order]
    reader = Reader()
    train(reader, images[HELD_OUT:], labels[HELD_OUT:])
    held_out = images[:HELD_OUT], labels[:HELD_OUT]
    export(reader.eval(), *held_out)
    print(f"PyTorch's accuracy: {reader(*held_out)[0]:.2f}%")


if __name__ == "__main__":
    main()
