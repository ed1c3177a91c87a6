"""Trains for an epoch at each line of its input, and answers with the nanoseconds of a step."""

import sys
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

BATCH = 32
# The shape of a sample, the model, and the steps of an epoch.
MODELS = {
    "cnn": (
        (3, 32, 32),
        nn.Sequential(
            nn.Conv2d(3, 16, 3),
            nn.ReLU(),
            nn.Conv2d(16, 16, 3, 2),
            nn.Flatten(),
            nn.Linear(3136, 10),
        ),
        20,
    ),
    "one layer": ((4,), nn.Linear(4, 10), 200),
}


def main(name: str, workers: int) -> None:
    torch.set_num_threads(1)
    shape, model, steps = MODELS[name]
    samples = TensorDataset(torch.randn(steps * BATCH, *shape), torch.randint(10, (steps * BATCH,)))
    loader = DataLoader(samples, BATCH, num_workers=workers, persistent_workers=workers > 0)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001)
    for _ in sys.stdin:
        start_ns = time.perf_counter_ns()
        for batch, labels in loader:
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(batch), labels).backward()
            optimizer.step()
        print((time.perf_counter_ns() - start_ns) // steps, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
