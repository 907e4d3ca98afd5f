"""Keeps the C allocator from handing memory back between one minibatch and the next."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def keep_freed_memory() -> None:
    """glibc returns large freed blocks to the system at once, so every large temporary tensor is
    paid for again in page faults. In a virtual machine that can be half of the training time."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, 32 << 20)  # the most that it accepts
        mallopt(_TRIM_THRESHOLD, 512 << 20)
