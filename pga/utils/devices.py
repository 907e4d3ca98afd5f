"""Chooses the device, the precision and the threads."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numba
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from pga.utils.errors import PgaError


def choose_device(name: str, slot: int = 0) -> torch.device:
    """`slot` numbers the processes on this machine, so that they take different GPUs."""
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if name == "cpu" or (name == "auto" and not gpus):
        return torch.device("cpu")
    index = int(name.partition(":")[2] or slot % max(gpus, 1))
    if index >= gpus:
        raise PgaError(f"device={name}: PyTorch sees {gpus} CUDA GPUs here")
    return torch.device("cuda", index)


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """Return the dtype for `precision=name`. `auto` is bfloat16 only where that is the faster."""
    if name == "auto":
        if device.type == "cuda":
            faster = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            # Intel's AVX-512 does no more bfloat16 products in a cycle than float32 ones.
            cpu = torch.cpu.get_capabilities()
            faster = bool(
                cpu.get("amx_bf16") or (cpu.get("avx512_bf16") and "AMD" in cpu["cpu_name"])
            )
        name = "bfloat16" if faster else "float32"
    return torch.bfloat16 if name == "bfloat16" else torch.float32


def choose_thread_count(requested: int | None, process_count: int = 1) -> int:
    """Return `requested`, or else one process's share of the cores of this machine."""
    if requested:
        return requested
    if process_count == 1:
        return torch.get_num_threads()
    # torchrun sets OMP_NUM_THREADS=1, which would leave most of the cores idle.
    return max(1, (os.process_cpu_count() or 1) // process_count)


def set_thread_count(thread_count: int) -> None:
    """Set the number of threads of both numba and torch."""
    # Where they share an OpenMP runtime, numba overwrites torch's number as it starts.
    max_count = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    numba.set_num_threads(min(thread_count, max_count))
    torch.set_num_threads(thread_count)


@contextmanager
def use_threads(thread_count: int) -> Iterator[None]:
    """Apply `set_thread_count(thread_count)` for the length of the block."""
    previous_count = torch.get_num_threads()
    set_thread_count(thread_count)
    try:
        yield
    finally:
        set_thread_count(previous_count)


@contextmanager
def use_deterministic_algorithms(device: torch.device) -> Iterator[None]:
    """On a GPU, replace the operations that sum in an arbitrary order, for the block's length.

    torch warns of an operation that has no replacement.
    """
    if device.type != "cuda" or torch.get_deterministic_debug_mode():
        yield
        return
    # Unlike `torch.use_deterministic_algorithms`, this does not import the compiler.
    torch.set_deterministic_debug_mode("warn")
    settings: Any = torch.utils.deterministic
    previous_fill, settings.fill_uninitialized_memory = settings.fill_uninitialized_memory, False
    try:
        with sdpa_kernel(SDPBackend.MATH):  # the fused kernels would only warn
            yield
    finally:
        settings.fill_uninitialized_memory = previous_fill
        torch.set_deterministic_debug_mode("default")


def seed_generators(device: torch.device, seed: int) -> None:
    """Seed the default random generators of the CPU and of `device`, and of no other GPU."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.default_generators[device.index].manual_seed(seed)


def get_stream_module(device: torch.device) -> Any:
    """Return `torch.cuda` for a GPU, or else `torch.cpu`, whose streams and events do nothing."""
    return torch.cuda if device.type == "cuda" else torch.cpu


def use_stream(stream: Any) -> AbstractContextManager[object]:
    """Make `stream` current within the block. `torch.cuda.stream` takes ten times as long."""
    return nullcontext() if isinstance(stream, torch.cpu.Stream) else stream


@contextmanager
def use_side_stream(device: torch.device) -> Iterator[None]:
    """Run the block on a new stream, since no graph can be captured on the default one."""
    streams = get_stream_module(device)
    outer, inner = streams.current_stream(device), streams.Stream()
    inner.wait_stream(outer)
    try:
        with use_stream(inner):
            yield
    finally:
        outer.wait_stream(inner)
