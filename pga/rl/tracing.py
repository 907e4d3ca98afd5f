"""Records what a function does with tensors, to tell whether a CUDA graph can stand in for it."""

import traceback
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

aten = torch.ops.aten
TORCH_DIRECTORY = str(Path(torch.__file__).parent)


class Operation(NamedTuple):
    """One call of an operator, with all that a graph would freeze into it."""

    operator: Any
    numbers: list[str]  # its Python scalars, sizes included
    addresses: list[int]  # of the tensors that the traced function did not create


class Trace(TorchDispatchMode):
    """Inside its `with` block, records every operator that runs.

    Args:
        device: Where the traced function is meant to compute.
        allow_random: Whether it may draw from a random generator.

    Attributes:
        operations: The calls so far, in order.
        blocker: The first reason found why a graph cannot replay them, or None.
    """

    def __init__(self, device: torch.device, allow_random: bool = True) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.device = device
        self.allow_random = allow_random
        self.operations: list[Operation] = []
        self.blocker: str | None = None
        self._created_storages: set[int] = set()

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or else the first traced call imports torch's compiler

    def __torch_dispatch__(
        self, operator: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        result = operator(*args, **kwargs)
        arguments = _flatten((*args, *kwargs.values()))
        inputs, outputs = _get_storages(arguments), _get_storages(_flatten([result]))
        if not self.blocker and (cause := self._find_cause(operator, args, [*inputs, *outputs])):
            self.blocker = f"{_get_call_site()} {cause} ({operator})"
        if operator is aten.lift_fresh.default:  # a Python number, wrapped for an assignment
            self._created_storages.update(inputs.values())
            arguments = [args[0].tolist()] if args[0].is_cpu else []
        numbers = [repr(value) for value in arguments if isinstance(value, int | float)]
        addresses = [
            tensor.data_ptr()
            for tensor, storage in inputs.items()
            if storage not in self._created_storages
        ]
        self._created_storages |= {*outputs.values()} - {*inputs.values()}
        self.operations.append(Operation(operator, numbers, addresses))
        return result

    def find_difference(self, previous: Trace) -> str | None:
        """Return how this call differs from the `previous` one, or None if it is a repetition."""
        for old, new in zip(previous.operations, self.operations, strict=False):
            if old.operator != new.operator:
                break
            if old.numbers != new.numbers:
                change = f"{', '.join(old.numbers)} to {', '.join(new.numbers)}"
                return f"a Python number changes between calls ({new.operator}: {change})"
            if old.addresses != new.addresses:
                return f"a tensor is replaced between calls, not updated in place ({new.operator})"
        same = self.operations == previous.operations
        return None if same else "its sequence of operations changes between calls"

    def _find_cause(self, operator: Any, args: Sequence[Any], tensors: list[Tensor]) -> str | None:
        tags = operator.tags
        if torch.Tag.data_dependent_output in tags:
            return "reads a tensor's value into Python"
        if operator is aten.index.Tensor:
            dynamic = any(index is not None and index.dtype == torch.bool for index in args[1])
        else:
            dynamic = torch.Tag.dynamic_output_shape in tags
        if dynamic:
            return "makes a tensor whose shape depends on the data"
        if operator is aten.lift_fresh.default and (args[0].dim() or not args[0].is_cpu):
            return "makes a tensor from host data"
        draws = not self.allow_random and torch.Tag.nondeterministic_seeded in tags
        # These two have the tag for the sake of their dropout, which is off.
        if draws and not any(kind in str(operator) for kind in ("attention", "rnn")):
            return "draws random numbers, from a state that concurrent graphs would share"
        uses_host = self.device.type != "cpu" and any(
            tensor.is_cpu and tensor.dim() and not tensor.is_pinned() for tensor in tensors
        )
        return "uses a tensor on the host" if uses_host else None


def _flatten(values: Sequence[Any]) -> list[Any]:
    """An operator's arguments and results are nested one level deep at most."""
    groups = (value if isinstance(value, list | tuple) else (value,) for value in values)
    return list(chain.from_iterable(groups))


def _get_storages(values: Sequence[Any]) -> dict[Tensor, int]:
    """Return the address of the storage of each tensor among `values` that has one."""
    return {
        value: value.untyped_storage().data_ptr()
        for value in values
        if isinstance(value, Tensor) and value.layout == torch.strided and value.numel()
    }


def _get_call_site() -> str:
    """Return `file:line` of the innermost caller outside torch and this module."""
    frames = reversed(traceback.extract_stack())
    frame = next(
        frame for frame in frames if not frame.filename.startswith((TORCH_DIRECTORY, __file__))
    )
    return f"{Path(frame.filename).name}:{frame.lineno}"
