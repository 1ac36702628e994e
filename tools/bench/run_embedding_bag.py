"""Write an embedding job into a folder, and print PyTorch's best time for it on one thread."""

import sys
import timeit
from pathlib import Path

import numpy as np
import torch

ROWS, WIDTH, IDS, BAG_SIZE = 2_000_000, 128, 1_000_000, 32


def main() -> None:
    folder = Path(sys.argv[1])
    torch.set_num_threads(1)
    torch.manual_seed(0)
    table, ids = torch.rand(ROWS, WIDTH), torch.randint(0, ROWS, (IDS // BAG_SIZE, BAG_SIZE))
    np.save(folder / "table.npy", table.numpy())
    np.save(folder / "ids.npy", ids.numpy())
    (folder / "job.yaml").write_text("kind: embedding\ntable: table.npy\nids: ids.npy\n")
    bag = torch.nn.EmbeddingBag.from_pretrained(table, mode="sum")
    print(min(timeit.repeat(lambda: bag(ids), number=1, repeat=10)))


if __name__ == "__main__":
    main()
