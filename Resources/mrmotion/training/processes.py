"""Training on several devices or machines at once, when started by ``torchrun``."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import distributed, nn

from mrmotion.mamoc.devices import choose_device


@dataclass(frozen=True)
class Process:
    """This process among the ``count`` that train together. The one of rank 0 writes the files."""

    device: torch.device
    rank: int = 0
    count: int = 1

    def share(self, network: nn.Module) -> nn.Module:
        """The network, with its gradients averaged over all processes."""
        if self.count == 1:
            return network
        return nn.parallel.DistributedDataParallel(network)

    def agreed(self, value: float) -> float:
        """The first process's value."""
        if self.count == 1:
            return value
        shared = torch.tensor(value, dtype=torch.float64, device=self.device)
        distributed.broadcast(shared, 0)
        return shared.item()

    def wait_for_all(self) -> None:
        if self.count > 1:
            distributed.barrier()


@contextmanager
def joined(device: str | None) -> Iterator[Process]:
    place = choose_device(device)
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Process(place)
        return
    if place.type == "cuda":
        place = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(place)
    distributed.init_process_group("nccl" if place.type == "cuda" else "gloo")
    try:
        yield Process(place, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
