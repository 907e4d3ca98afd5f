"""Gymnasium environments. Importing this module registers them:

gymnasium.make("pga.gym:MiningSubtask-v0")
gymnasium.make_vec("pga.gym:MiningProgram-v0", num_envs=1024)
"""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.lib.stride_tricks import sliding_window_view

from pga.core.arrays import Array, Bools, Floats, Keys, Rows
from pga.core.outcomes import Outcome
from pga.evaluation.suites import load_training_programs
from pga.execution.references import expert_actions
from pga.execution.tasks import ProgramTasks, SubtaskTasks, Tasks
from pga.utils.errors import PgaError, format_unknown_name
from pga.worlds import load_environment

Observation = dict[str, Array]
Info = dict[str, Any]
TASKS = {"subtask": SubtaskTasks, "program": ProgramTasks}
RENDER_MODES = ["rgb_array", "ansi"]
OUTCOMES = np.array([outcome.label for outcome in Outcome], object)


class _Core:
    """What the single and the vector env share. The single one is a batch of one."""

    def __init__(
        self,
        count: int,
        render_mode: str | None,
        task: str = "subtask",
        env: str = "standard",
        programs: str = "split:train",
        centred: bool = False,
        observation: str = "symbols",
        generator: Info | None = None,
    ) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise PgaError(format_unknown_name("render_mode", render_mode, RENDER_MODES))
        if count < 1:
            raise PgaError(f"num_envs must be at least 1, not {count}")
        environment = load_environment(env, observation, generator)
        if centred and not {"map", "position"} <= environment.spaces.fields.keys():
            raise PgaError("only an observation with a map and a position can be centred")
        self.tasks: Tasks = TASKS[task](
            environment, load_training_programs(environment, str(programs)), count
        )
        self.vocabulary = environment.vocabulary
        self.render_mode = render_mode
        self.centred = centred
        self.reports_outcomes = task == "program"
        self.ended = np.zeros(count, bool)  # by the task's own rules, and not by a step limit

        layout = environment.spaces
        blank = self.fields(np.zeros_like(layout.empty(1)))
        self.action_space = spaces.Discrete(len(layout.actions))
        self.observation_space = spaces.Dict(
            {
                name: spaces.Box(0, layout.fields[name].high, each.shape[1:], each.dtype.type)
                for name, each in blank.items()
            }
        )

    def observe(self, rows: Rows) -> Observation:
        judge = self.tasks.judge
        return self.fields(judge.worlds.observe(rows, judge.goals))

    def fields(self, flat: Array) -> Observation:
        fields = self.tasks.spaces.split(flat)
        if self.centred:
            reach = fields["map"].shape[-1] - 1
            padded = np.pad(fields["map"], [(0, 0), (0, 0), (reach, reach), (reach, reach)])
            windows = sliding_window_view(padded, (2 * reach + 1, 2 * reach + 1), axis=(2, 3))
            x, y = fields["position"].T
            fields["map"] = windows[np.arange(len(flat)), :, y, x]
        return fields

    def act(self, actions: Any, rows: Rows | None = None) -> tuple[Floats, Bools, Bools]:
        """Apply `actions` `[N]` in `rows`, by default all. The other rows' results are zero."""
        # Compiled code checks no bounds.
        actions, (count, choices) = np.asarray(actions), (self.tasks.env_count, self.action_space.n)
        if (
            actions.shape != (count,)
            or actions.dtype.kind not in "iu"
            or not 0 <= actions.min() <= actions.max() < choices
        ):
            raise PgaError(f"expected {count} action(s) from 0 to {choices - 1}, not {actions}")
        if not self.tasks.episodes[0]:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        actions = actions.astype(np.int64)
        if rows is None:
            reward, terminated, truncated = self.tasks.act(actions)
        else:
            reward, (terminated, truncated) = (
                np.zeros(count, np.float32),
                np.zeros((2, count), bool),
            )
            reward[rows], terminated[rows], truncated[rows] = self.tasks.act(actions[rows], rows)
        self.ended |= terminated | truncated
        return reward, terminated, truncated

    def start_episodes(self, rows: Rows) -> None:
        """A row that has ended its episode goes on with its program, and any other starts anew."""
        ended = self.ended[rows]
        self.tasks.move_on(rows[ended])
        self.tasks.restart(rows[~ended])
        self.ended[rows] = False

    def seed_rows(self, streams: Keys, rows: Rows) -> None:
        self.tasks.reset(streams, rows)
        self.ended[rows] = False

    def get_expert_actions(self) -> Array:
        """Return `[N]`, with 0 in a row that has ended, whose action is ignored."""
        actions, rows = np.zeros(len(self.ended), np.int64), np.flatnonzero(~self.ended)
        actions[rows] = expert_actions(self.tasks.judge.worlds, rows, self.tasks.judge.goals)
        return actions

    def render(self, row: int) -> Any:
        judge = self.tasks.judge
        if self.render_mode == "ansi":
            goal = self.vocabulary.goal_text(judge.goals[row].tolist())
            return f"{judge.worlds.describe(row)}\ngoal {goal}\n"
        return np.array(judge.worlds.draw(row, judge.goals[row])) if self.render_mode else None


class TaskEnv(gymnasium.Env[Observation, np.int64]):
    metadata = {"render_modes": RENDER_MODES, "render_fps": 4}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self._core = _Core(1, render_mode, **options)
        self._tasks = self._core.tasks
        self.render_mode = render_mode
        self.observation_space = self._core.observation_space  # type: ignore[assignment]
        self.action_space = self._core.action_space

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        _check_options(options, [])
        super().reset(seed=seed)
        if seed is not None or not self._tasks.episodes[0]:
            self._core.seed_rows(_streams(self.np_random, 1), self._tasks.rows)
        else:
            self._core.start_episodes(self._tasks.rows)
        return self._observe(), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        if self._core.ended[0]:
            raise gymnasium.error.ResetNeeded("the episode has ended: call reset()")
        reward, terminated, truncated = (each.item() for each in self._core.act(np.ravel(action)))
        reports = (terminated or truncated) and self._core.reports_outcomes
        info = {"outcome": OUTCOMES[self._tasks.judge.scores.outcome[0]]} if reports else {}
        return self._observe(), reward, bool(terminated), bool(truncated), info

    def render(self) -> Any:
        return self._core.render(0)

    def expert_action(self) -> int:
        """The first action of a shortest way to do the subtask at hand."""
        return int(self._tasks.expert_actions()[0])

    def _observe(self) -> Observation:
        return {name: field[0] for name, field in self._core.observe(self._tasks.rows).items()}


class TaskVectorEnv(VectorEnv[Observation, Array, Array]):
    """A batch of `TaskEnv`, stepped without a Python loop.

    Args:
        num_envs: The number of rows.
        render_mode: That of `TaskEnv`, as are the other `options`.
        autoreset_mode: By default a row that ends is reset in the same step, and
            `info["final_obs"]` has its last observation.
        max_episode_steps: If given, an episode is truncated after this many steps.
    """

    metadata = TaskEnv.metadata | {"autoreset_mode": AutoresetMode.SAME_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        modes = {key: mode for mode in AutoresetMode for key in (mode, mode.value)}
        if autoreset_mode not in modes:
            raise PgaError(
                format_unknown_name(
                    "autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode]
                )
            )
        if max_episode_steps is not None and max_episode_steps < 1:
            raise PgaError(f"max_episode_steps must be at least 1, not {max_episode_steps}")
        self._core = _Core(num_envs, render_mode, **options)
        self._tasks = self._core.tasks
        self._max_episode_steps = max_episode_steps
        self._step_counts = np.zeros(num_envs, np.int64)
        self._needs_reset = np.zeros(num_envs, bool)
        self.autoreset_mode = modes[autoreset_mode]
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.num_envs = num_envs
        self.render_mode = render_mode
        self.single_observation_space = self._core.observation_space
        self.single_action_space = self._core.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """Given one seed for each row, each row does what a single env does with that seed."""
        _check_options(options, ["reset_mask"])
        count, is_first = self.num_envs, not self._tasks.episodes.any()
        mask = np.asarray((options or {}).get("reset_mask", np.ones(count, bool)))
        if mask.shape != (count,) or mask.dtype != bool:
            raise PgaError(
                f"reset_mask must be {count} booleans, not {mask.dtype} of shape {mask.shape}"
            )
        if is_first and not mask.all():
            raise gymnasium.error.ResetNeeded("the first reset() must include every row")
        if seed is None or isinstance(seed, int | np.integer):
            super().reset(seed=None if seed is None else int(seed))
            seeded = mask & (seed is not None or is_first)
            streams = _streams(self.np_random, count)
        elif len(seed) == count:
            seeded = mask & [each is not None or is_first for each in seed]
            generators = (np_random(None if each is None else int(each))[0] for each in seed)
            streams = np.concatenate([_streams(generator, 1) for generator in generators])
        else:
            raise PgaError(f"expected {count} seeds, not {len(seed)}")
        self._core.seed_rows(streams[seeded], np.flatnonzero(seeded))
        self._start_episodes(mask & ~seeded)
        self._step_counts[mask], self._needs_reset[mask] = 0, False
        return self._core.observe(self._tasks.rows), {}

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, Info]:
        pending, rows = self._needs_reset, None
        if self.autoreset_mode != AutoresetMode.SAME_STEP and pending.any():
            if self.autoreset_mode == AutoresetMode.DISABLED:
                raise gymnasium.error.ResetNeeded(
                    f"the rows {np.flatnonzero(pending)} have ended: reset them through reset_mask"
                )
            rows = np.flatnonzero(~pending)
        reward, terminated, truncated = self._core.act(actions, rows)
        self._step_counts += 1
        if rows is not None:
            self._start_episodes(pending)
        if self._max_episode_steps:
            truncated |= self._step_counts >= self._max_episode_steps
        self._needs_reset = ended = terminated | truncated
        info = self._report_outcomes() if ended.any() else {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and ended.any():
            info = {
                "final_obs": self._observe_final(),
                "_final_obs": ended,
                "final_info": info,
                "_final_info": ended.copy(),
            }
            self._start_episodes(ended)
        return self._core.observe(self._tasks.rows), reward, terminated, truncated, info

    def render(self) -> Any:
        return tuple(map(self._core.render, range(self.num_envs))) if self.render_mode else None

    def expert_actions(self) -> Array:
        return self._core.get_expert_actions()

    def _start_episodes(self, mask: Bools) -> None:
        self._core.start_episodes(np.flatnonzero(mask))
        self._step_counts[mask] = 0
        self._needs_reset = self._needs_reset & ~mask

    def _report_outcomes(self) -> Info:
        if not self._core.reports_outcomes or not self._core.ended.any():
            return {}
        outcomes = OUTCOMES[self._tasks.judge.scores.outcome]
        return {"outcome": outcomes, "_outcome": self._core.ended.copy()}

    def _observe_final(self) -> Array:
        """Return an object array `[N]`, with the observation of each row that has ended."""
        rows = np.flatnonzero(self._needs_reset)
        fields, final = self._core.observe(rows), np.full(self.num_envs, None, object)
        final[rows] = [
            dict(zip(fields, row, strict=False)) for row in zip(*fields.values(), strict=False)
        ]
        return final


def _check_options(options: Info | None, known: Sequence[str]) -> None:
    for key in (options or {}).keys() - known:
        raise PgaError(
            f"reset() has no option {key!r}. The env generates its worlds: choose them by `env=` "
            "and `seed=`, or run an agent on a world of your own with `Agent.run`."
        )


def _streams(generator: np.random.Generator, count: int) -> Keys:
    """Not `seed + row`, which would make runs with neighbouring seeds share their worlds."""
    return generator.integers(2**64, size=count, dtype=np.uint64)


for _task in TASKS:
    for _prefix in ("Mining", ""):  # the plain ids read better beside another world's `env`
        gymnasium.register(
            f"{_prefix}{_task.capitalize()}-v0",
            entry_point="pga.gym:TaskEnv",
            vector_entry_point="pga.gym:TaskVectorEnv",
            kwargs={"task": _task},
        )
