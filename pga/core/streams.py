"""Counter-based random streams (SplitMix64).

A draw depends on its key and its index alone. So an episode is the same in any batch, and
saving a stream means saving a counter.
"""

import hashlib
from typing import Any

import numpy as np

from pga.core.arrays import Array, Ints, Keys
from pga.utils.jit import compiled

_STRIDE = np.uint64(0x9E3779B97F4A7C15)


def derive_key(*names: object) -> int:
    """A key for what `names` identify. Neighbouring seeds give unrelated streams."""
    return int.from_bytes(hashlib.blake2b(ascii(names).encode(), digest_size=8).digest(), "little")


def derive_stream(*names: object) -> Keys:
    """That key as a batch of one stream."""
    return np.array([derive_key(*names)], np.uint64)


def _mix(bits: Any) -> Any:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


_mix_one = compiled(_mix)


def draw_keys(keys: Keys, index: Ints | int) -> Keys:
    """Draw number `index` of each stream: 64 bits, which can key a further stream."""
    return np.asarray(_mix(keys + np.array(index, np.uint64, ndmin=1) * _STRIDE))


@compiled
def draw_one(key: Any, index: int) -> Any:
    """`draw_keys` for one `key`, in compiled code."""
    return _mix_one(key + np.uint64(index) * _STRIDE)


def draw_uniform(keys: Keys, index: Ints | int) -> Array:
    """Draw number `index` of each stream, as a float in [0, 1)."""
    return (draw_keys(keys, index) >> np.uint64(11)) * 2.0**-53


def draw_indices(keys: Keys, index: Ints | int, choices: int) -> Ints:
    """Draw number `index` of each stream, as a whole number below `choices`."""
    return (draw_keys(keys, index) % np.uint64(choices)).astype(np.int64)


@compiled
def next_uniform(stream: Keys) -> float:
    """For compiled code: advances `stream`, an array of one key, and gives a float in [0, 1)."""
    stream[0] += _STRIDE
    return float(_mix_one(stream[0]) >> np.uint64(11)) * 2.0**-53


@compiled
def next_between(stream: Keys, low: int, high: int) -> int:
    """A whole number from `low` to `high`, both included."""
    return low + int(next_uniform(stream) * (high - low + 1))
