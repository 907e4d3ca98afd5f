"""The processes of one run under `torchrun`. Alone, each of these steps does nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.distributed as dist


@dataclass(frozen=True)
class Ranks:
    rank: int = 0
    size: int = 1
    local: int = 0  # among those on this machine
    local_size: int = 1

    @staticmethod
    def from_environment() -> Ranks:
        if "TORCHELASTIC_RUN_ID" not in os.environ:
            return Ranks()
        return Ranks(
            *(
                int(os.environ[name])
                for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")
            )
        )

    @property
    def leads(self) -> bool:
        """The first rank alone reads and writes the run's directory."""
        return self.rank == 0

    @contextmanager
    def joined(self, device: torch.device) -> Iterator[None]:
        if device.type == "cuda":
            torch.cuda.set_device(device)
        if self.size == 1 or dist.is_initialized():
            yield
            return
        dist.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
        try:
            yield
        finally:
            dist.destroy_process_group()

    def gather[T](self, value: T) -> list[T]:
        """Every rank's value, on every rank."""
        values = [value] * self.size
        if self.size > 1:
            dist.all_gather_object(values, value)
        return values

    def any(self, flag: bool) -> bool:
        flags = torch.tensor(int(flag))
        if self.size > 1:
            dist.all_reduce(flags)
        return bool(flags)
