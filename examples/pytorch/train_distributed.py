"""Trains on several ranks, one of which is slow. It knows nothing of spanreel.

sreel record -o job.sreel -- torchrun --standalone --nproc-per-node 3 train_distributed.py
sreel report job.sreel
"""

import argparse
import time

import torch
from torch import distributed, nn
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--slow-rank", type=int, default=1)
    parser.add_argument("--delay-ms", type=float, default=40, help="in each of its steps")
    options = parser.parse_args()

    distributed.init_process_group("gloo")
    count = 8 * options.steps * distributed.get_world_size()
    points = TensorDataset(torch.randn(count, 64), torch.randn(count, 1))
    loader = DataLoader(points, batch_size=8, sampler=DistributedSampler(points), num_workers=1)
    model = nn.parallel.DistributedDataParallel(
        nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1))
    )
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for batch, targets in loader:
        loss = nn.functional.mse_loss(model(batch), targets)
        if distributed.get_rank() == options.slow_rank:
            time.sleep(options.delay_ms / 1000)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    total = loss.detach()
    distributed.all_reduce(total)
    if distributed.get_rank() == 0:
        print(f"loss {total.item() / distributed.get_world_size():.3f}")
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
