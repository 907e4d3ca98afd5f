"""Array types, and the layout of an observation."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pga.utils.errors import PgaError, format_unknown_name

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Keys = NDArray[np.uint64]  # each names a random stream
Rows = Ints  # which members of a batch to work on

VALUES_AT_ONCE = 6_000_000
CACHE_LINE = 16  # int64 values; padding between the entries that different threads write to


def allocate_integers(*shape: int) -> Ints:
    return np.zeros(shape, np.int64)


class Field(NamedTuple):
    shape: tuple[int, ...]
    high: int  # values run from 0 to this


@dataclass(frozen=True)
class Spaces:
    """What a network takes and gives.

    An observation is one flat row with its fields end to end, so that storing it, shuffling it
    or sending it to a GPU is a single copy.
    """

    fields: dict[str, Field]
    actions: tuple[str, ...]
    dtype: str = "int16"
    tile: int = 0  # where the observation is a picture, the side in pixels of the squares in it
    partial: bool = False  # it shows only part of a world, so memory lasts from subtask to subtask

    @cached_property
    def slices(self) -> dict[str, slice]:
        slices, start = {}, 0
        for name, field in self.fields.items():
            slices[name] = slice(start, start := start + math.prod(field.shape))
        return slices

    @cached_property
    def size(self) -> int:
        return max(part.stop for part in self.slices.values())

    def empty(self, count: int) -> Array:
        return np.empty((count, self.size), self.dtype)

    def join(self, fields: Mapping[str, Array], out: Array | None = None) -> Array:
        """Flat observations from fields `[B, *shape]`. Those that are left out are zero."""
        for name in fields.keys() - self.fields.keys():
            raise PgaError(format_unknown_name("observation field", name, self.fields))
        out = self.empty(len(next(iter(fields.values())))) if out is None else out
        for name, view in self.split(out).items():
            view[...] = values = fields.get(name, 0)
            if not np.can_cast(np.result_type(values), view.dtype) and not np.all(view == values):
                raise PgaError(
                    f"the observation field {name!r} has values that {view.dtype} cannot hold; "
                    "observations are whole numbers, so scale and round them"
                )
        return out

    def pieces(self, count: int) -> list[slice]:
        """Cuts a batch so that large observations never take much memory at once."""
        step = max(1, VALUES_AT_ONCE // self.size)
        return [slice(start, start + step) for start in range(0, count, step)]

    def split[Flat: Any](self, flat: Flat) -> dict[str, Flat]:
        """Views of each field, `[..., *shape]`, of an array or tensor `[..., size]`."""
        return {
            name: flat[..., part].reshape(*flat.shape[:-1], *self.fields[name].shape)
            for name, part in self.slices.items()
        }
