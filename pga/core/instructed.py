"""What an end-to-end agent is given: an instruction, and observations that show no goal."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pga.core.arrays import Array, Field, Ints, Rows, Spaces
from pga.core.protocols import Observer

BASE = 2**15  # observations are 16 bits wide, so an instruction's number takes two digits


class Instruction(NamedTuple):
    tokens: list[str]  # in reading order
    parents: list[int]  # the token that each hangs from in the syntax tree; English has no tree


def add_instruction_fields(spaces: Spaces) -> Spaces:
    fields = {
        "instruction": Field((2,), BASE - 1),  # its number among those that the policy has read
        "done": Field((1,), BASE - 1),  # how many subtasks have been done since the last step
    }
    return replace(spaces, fields=spaces.fields | fields)


def observe_instructed(
    worlds: Observer, rows: Rows, instructions: Ints, done: Ints, out: Array | None = None
) -> Array:
    """`instructions` and `done` have an entry for each of `rows`."""
    out = add_instruction_fields(worlds.spaces).empty(len(rows)) if out is None else out
    worlds.observe(rows, None, out)
    out[:, worlds.spaces.size :] = np.stack([*np.divmod(instructions, BASE), done], axis=1)
    return out


def decode_instruction_indices(digits: Ints) -> Ints:
    """From the `instruction` field, `[..., 2]`, as 64-bit integers."""
    return digits[..., 0] * BASE + digits[..., 1]
