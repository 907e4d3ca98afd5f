"""Acts with a trained policy."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from pga.core.arrays import Array, Ints, Rows, allocate_integers
from pga.core.instructed import Instruction, observe_instructed
from pga.core.protocols import Controller, Observer
from pga.lang.program import Program
from pga.nets import EndToEndPolicy, PlanningPolicy, Policy, RecurrentPolicy
from pga.nets.planning import compute_costs, index_neighbours
from pga.nets.policy import sample_actions
from pga.nets.propagation import settle
from pga.nets.recurrent import Observation
from pga.utils.errors import PgaError


@dataclass(frozen=True)
class LearnedController:
    """A `Controller`. It computes in float32, so that results carry from machine to machine."""

    policy: Policy
    greedy: bool

    @torch.no_grad()
    def evaluate(self, worlds: Observer, rows: Rows, goals: Ints) -> tuple[Tensor, Tensor]:
        """Return the logits `[B, actions]` and values `[B]` of the next step of `rows`."""
        return _concatenate([self.policy(seen) for _, seen in self._look(worlds, rows, goals)])

    def act(self, worlds: Observer, rows: Rows, goals: Ints, noise: Array) -> Ints:
        return self.select_actions(self.evaluate(worlds, rows, goals)[0], noise)

    def _look(
        self, worlds: Observer, rows: Rows, goals: Ints
    ) -> Iterator[tuple[Rows, Observation]]:
        """Some of the rows at a time, with what they see."""
        for piece in worlds.spaces.pieces(len(rows)):
            yield rows[piece], worlds.spaces.split(self._send(worlds.observe(rows[piece], goals)))

    def select_actions(self, logits: Tensor, noise: Array) -> Ints:
        if not logits.is_meta and logits.isnan().any():
            raise PgaError("the policy gave NaN for the probabilities of its actions")
        actions = logits.argmax(-1) if self.greedy else sample_actions(logits, self._send(noise))
        return actions.cpu().numpy()

    def _send(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(next(self.policy.parameters()).device)


def _concatenate(outputs: Sequence[Sequence[Tensor]]) -> tuple[Tensor, Tensor]:
    return torch.cat([each[0] for each in outputs]), torch.cat([each[1] for each in outputs])


class PlanningController(LearnedController):
    """For one batch of episodes. It acts as a `LearnedController` would, but keeps each field for
    a whole subtask, since only the craft that ends one can change the map."""

    policy: PlanningPolicy

    def __init__(self, policy: PlanningPolicy, greedy: bool, done: Ints) -> None:
        """`done` `[N]` is the judge's live count of each episode's subtasks."""
        super().__init__(policy, greedy)
        self.done = done
        self.planned = np.full_like(done, -1)  # that count, when each field was made
        self.plans = torch.empty(0)  # [3, N, cells]: the two gates and the field

    @torch.no_grad()
    def evaluate(self, worlds: Observer, rows: Rows, goals: Ints) -> tuple[Tensor, Tensor]:
        for stale, seen in self._look(worlds, rows[self.planned[rows] < self.done[rows]], goals):
            gates = self.policy.open_gates(seen)
            plans = torch.cat([gates, settle(compute_costs(gates))[None]]).flatten(1, 2).mT
            if not len(self.plans):
                self.plans = plans.new_empty(3, len(self.done), plans.shape[2])
            self.plans[:, self._send(stale)] = plans
            self.planned[stale] = self.done[stale]
        outputs = []
        for some, seen in self._look(worlds, rows, goals):
            near = self.plans[:, self._send(some), index_neighbours(seen)]
            outputs.append(self.policy.steer(seen["goal"], near[:2], near[2]))
        return _concatenate(outputs)


@dataclass(frozen=True)
class PlanningControllerFactory:
    """A `ControllerFactory` for a `PlanningPolicy`."""

    policy: PlanningPolicy
    greedy: bool

    def start(self, programs: Sequence[Program], numbers: Ints, done: Ints) -> Controller:
        return PlanningController(self.policy, self.greedy, done)


@dataclass(frozen=True)
class RecurrentController(LearnedController):
    """For one batch of episodes. Memory lasts as in training: for one subtask, or for the whole
    program where the observation is partial."""

    policy: RecurrentPolicy
    memory: Tensor
    done: Ints  # [N], the judge's live count of each episode's subtasks
    told: Ints  # [N], that count at the last step, or -1 before the first

    @torch.no_grad()
    def evaluate(self, worlds: Observer, rows: Rows, goals: Ints) -> tuple[Tensor, Tensor]:
        seen, starts = map(self._send, self._observe(worlds, rows, goals))
        own = self._send(rows)
        logits, values, self.memory[own], *_ = self.policy(
            self.policy.spaces.split(seen[:, None]), self.memory[own], starts[:, None]
        )
        self.told[rows] = self.done[rows]
        return logits[:, 0], values[:, 0]

    def _observe(self, worlds: Observer, rows: Rows, goals: Ints) -> tuple[Array, Array]:
        """The observations, and where memory starts afresh."""
        starts = self.told[rows] < (0 if worlds.spaces.partial else self.done[rows])
        return worlds.observe(rows, goals), starts


@dataclass(frozen=True)
class EndToEndController(RecurrentController):
    """It is told when a subtask is done, but never what the subtask is."""

    instructions: Ints  # [N]

    def _observe(self, worlds: Observer, rows: Rows, goals: Ints) -> tuple[Array, Array]:
        done = self.done[rows] - self.told[rows].clip(min=0)
        return observe_instructed(worlds, rows, self.instructions[rows], done), self.told[rows] < 0


@dataclass(frozen=True)
class RecurrentControllerFactory:
    """A `ControllerFactory` for a policy with memory."""

    policy: RecurrentPolicy
    greedy: bool
    instruct: Callable[[Program], Instruction]

    def start(self, programs: Sequence[Program], numbers: Ints, done: Ints) -> Controller:
        policy, count = self.policy, len(numbers)
        parts = policy, self.greedy, policy.blank_memory(count), done, allocate_integers(count) - 1
        if not isinstance(policy, EndToEndPolicy):
            return RecurrentController(*parts)
        policy.read(policy.lexicon.texts([self.instruct(program) for program in programs]))
        return EndToEndController(*parts, numbers)
