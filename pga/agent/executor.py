"""Runs an agent in the user's own loop, from observations and rewards alone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from pga.core.arrays import Array, Bools, Floats, Ints, Rows, Spaces, allocate_integers
from pga.core.streams import derive_key, draw_uniform
from pga.core.world import Environment
from pga.execution.agent_interpreter import advance_to_subtasks
from pga.execution.runner import ControllerFactory
from pga.lang.interpreter import BytecodeTable, Event, Interpreter
from pga.lang.program import Program
from pga.nets.controller import LearnedController
from pga.perception.perceiver import LearnedPerceiver
from pga.utils.errors import PgaError

ROWS = np.arange(1)


class Query(NamedTuple):
    """A query on a `line` of the program, such as "agent[Gold] > 2", and its perceived `answer`."""

    line: int
    text: str
    answer: bool


class Step(NamedTuple):
    """What the agent did in one call of `Executor.act`, and why.

    Attributes:
        goal: The current subtask, such as "mine(Gold)". Once the program has ended, it is None, and
            so are the last three.
        line: That subtask's line in the program, from 1.
        queries: Those that were asked in this call, in order.
        action: An index into the vocabulary's `actions`.
        action_probabilities: `[actions]`.
        value: The policy's estimate of its return in this subtask.
    """

    goal: str | None
    line: int
    queries: list[Query]
    action: int | None = None
    action_probabilities: Floats | None = None
    value: float | None = None


@dataclass
class _Observation:
    """An `Observer` of one observation `[1, size]`."""

    environment: Environment
    spaces: Spaces
    values: Array

    def observe(self, rows: Rows, goals: Ints | None, out: Array | None = None) -> Array:
        out = self.values[rows]
        fields = self.spaces.split(out)
        self.environment.write_goals(fields, None if goals is None else goals[rows])
        return self.spaces.join(fields, out)


class Executor:
    """One run of one program. `Agent.start` makes it.

    Args:
        environment: Supplies the vocabulary, and the encoding of a goal. It is never simulated.
        program: What to run.
        controller: Acts with the policy.
        perceiver: Answers the queries.
        seed: With the program's name, decides the sampled actions, as in `Agent.run`.

    Attributes:
        last_step: The record of the latest call of `act`, or None before the first.
    """

    def __init__(
        self,
        environment: Environment,
        program: Program,
        controller: LearnedController | ControllerFactory,
        perceiver: LearnedPerceiver,
        seed: int,
    ) -> None:
        environment.write_goals(environment.spaces.split(environment.spaces.empty(0)), None)
        self.last_step: Step | None = None
        self._environment = environment
        self._program = program
        self._perceiver = perceiver
        self._interpreter = Interpreter(BytecodeTable.of([program]), 1)
        self._interpreter.start(ROWS, allocate_integers(1))
        self._done_count = allocate_integers(1)
        if isinstance(controller, ControllerFactory):
            started = controller.start([program], allocate_integers(1), self._done_count)
            assert isinstance(started, LearnedController)
            controller = started
        self._controller = controller
        self._stream = np.array([derive_key("actions", seed, program.name)], np.uint64)
        self._step_count = 0

    def act(self, observation: Mapping[str, Any], reward: float | None = 0.0) -> int | None:
        """Return the next action, or None once the program has ended.

        Args:
            observation: The fields of one world's observation. Any goal in them is ignored.
            reward: That of the previous action. A positive one means that the subtask is done.

        Raises:
            PgaError: The observation does not fit, or the program is endless as perceived.
        """
        if self.last_step and self.last_step.goal is None:
            return None
        observer, machines = self._read_observation(observation), self._interpreter.machines
        vocabulary, queries = self._environment.vocabulary, list[Query]()

        def answer_queries(rows: Rows) -> Bools:
            answers = self._perceiver.answer(observer, rows, machines.query[rows])
            text = vocabulary.query_text(machines.query[0].tolist())
            queries.append(Query(int(machines.line[0]), text, bool(answers[0])))
            return answers

        is_done = self.last_step is None or (reward or 0) > 0
        while is_done:
            advance_to_subtasks(self._interpreter, ROWS, answer_queries)
            self._done_count += 1
            if machines.event[0] > Event.DONE:
                raise PgaError(f"{self._program.name}:{machines.line[0]}: the program is endless")
            if machines.event[0] == Event.DONE:
                self.last_step = Step(None, int(machines.line[0]), queries)
                return None
            fields = observer.spaces.split(observer.values)
            is_done = bool(self._environment.find_done_goals(fields, machines.goal)[0])

        logits, values = self._controller.evaluate(observer, ROWS, machines.goal)
        noise = draw_uniform(self._stream, self._step_count)
        action = int(self._controller.select_actions(logits, noise)[0])
        self._step_count += 1
        goal = vocabulary.goal_text(machines.goal[0].tolist())
        probabilities = logits[0].softmax(0).numpy(force=True)
        self.last_step = Step(
            goal, int(machines.line[0]), queries, action, probabilities, values.item()
        )
        return action

    def _read_observation(self, observation: Mapping[str, Any]) -> _Observation:
        spaces = self._environment.spaces
        if not isinstance(observation, Mapping):
            raise PgaError(
                f"an observation is a mapping with the fields {', '.join(spaces.fields)}"
            )
        fields, layout = {}, dict(spaces.fields)
        for name, field in spaces.fields.items():
            if name in observation:
                fields[name] = values = np.asarray(observation[name])[None]
                layout[name] = field._replace(shape=values.shape[1:])
            elif name not in self._environment.goal_fields:
                raise PgaError(f"the observation lacks the field {name!r}")
            shape = layout[name].shape
            is_resizable = self._controller.policy.takes_any_map and len(field.shape) > 1
            if shape != field.shape and not (
                is_resizable and len(shape) == len(field.shape) and shape[0] == field.shape[0]
            ):
                raise PgaError(
                    f"the observation field {name!r} has the shape {shape}, not {field.shape}"
                )
        spaces = replace(spaces, fields=layout)
        return _Observation(self._environment, spaces, spaces.join(fields))
