"""Trains a small network on images that are slow to read. It knows nothing of spanreel.

sreel record -o train.sreel -- python train.py
sreel report train.sreel
"""

import argparse
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset


class Images(Dataset):  # type: ignore[misc]
    def __init__(self, count: int, read_seconds: float) -> None:
        self.count = count
        self.read_seconds = read_seconds

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        time.sleep(self.read_seconds)  # as a read from a remote store would
        return torch.randn(3, 32, 32) + index % 10, index % 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--read-ms", type=float, default=5, help="for each image")
    options = parser.parse_args()

    images = Images(16 * options.steps, options.read_ms / 1000)
    loader = DataLoader(images, batch_size=16, shuffle=True, num_workers=options.workers)
    model = nn.Sequential(
        nn.Conv2d(3, 32, 3), nn.ReLU(), nn.Conv2d(32, 32, 3, 2), nn.Flatten(), nn.Linear(6272, 10)
    )
    optimizer = torch.optim.Adam(model.parameters())
    for batch, labels in loader:
        loss = nn.functional.cross_entropy(model(batch), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
