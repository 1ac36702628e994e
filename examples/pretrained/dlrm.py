"""DLRM (Naumov et al., 2019): embedding bags and a bottom MLP, their dot products, a top MLP."""

import itertools

import torch

DENSE_FEATURES = 13
TABLE_ROWS = [200_000, 100_000, 50_000, 20_000, 10_000, 5_000, 1_000, 100]
WIDTH = 64
BAG_SIZE = 20


def perceptron(*sizes: int) -> torch.nn.Sequential:
    layers: list[torch.nn.Module] = []
    for inputs, outputs in itertools.pairwise(sizes):
        layers += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU()]
    return torch.nn.Sequential(*layers)


class Dlrm(torch.nn.Module):
    """Its bags are Embedding and a sum, since EmbeddingBag is exported as a Loop."""

    def __init__(self) -> None:
        super().__init__()
        self.tables = torch.nn.ModuleList(torch.nn.Embedding(rows, WIDTH) for rows in TABLE_ROWS)
        for table in self.tables:
            torch.nn.init.normal_(table.weight, std=0.1)
        features = len(TABLE_ROWS) + 1
        rows, columns = torch.tril_indices(features, features, -1)
        self.register_buffer("pairs", rows * features + columns)
        self.bottom = perceptron(DENSE_FEATURES, 512, 256, WIDTH)
        self.top = perceptron(WIDTH + len(rows), 1024, 512, 256)
        self.logit = torch.nn.Linear(256, 1)

    def forward(self, dense: torch.Tensor, *ids: torch.Tensor) -> torch.Tensor:
        bottom = self.bottom(dense)
        bags = [table(ids[i]).sum(dim=1) for i, table in enumerate(self.tables)]
        features = torch.stack([bottom, *bags], dim=1)
        products = (features @ features.transpose(1, 2)).flatten(1)[:, self.pairs]
        return self.logit(self.top(torch.cat([bottom, products], dim=1)))


def batch(size: int) -> dict[str, torch.Tensor]:
    ids = {f"ids{i}": torch.randint(0, rows, (size, BAG_SIZE)) for i, rows in enumerate(TABLE_ROWS)}
    return {"dense": torch.randn(size, DENSE_FEATURES), **ids}
