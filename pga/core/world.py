"""What the framework asks of a world. Nothing here assumes a grid; docs/worlds.md has an example.

Batched methods work on `rows`, which may be empty. Their `goals` hold one goal for every member of
the batch, `[N, goal_width]`; all other arguments and all results have one entry for each of `rows`.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
lazy from PIL.Image import Image

from pga.core.arrays import Array, Bools, Ints, Keys, Rows, Spaces, allocate_integers
from pga.core.ledger import Ledger
from pga.core.vocabulary import Vocabulary
from pga.utils.errors import PgaError, format_unknown_name
lazy from pga.utils.lettering import render_text_page

Layout = dict[str, Any]  # the first state of one world, as it stands in a file
# Evaluation has the preset's own worlds, practice has more of those that a policy finds hard, and
# counting has counts far past the usual ones, for perception to learn from.
Purpose = Literal["evaluation", "practice", "counting"]
FIRST_TRAINING_SEED = 2**52  # of a level; those below it are left to evaluation


class RowKernels(Protocol):
    """A module of compiled functions, each of which is a method of `Worlds` for one row.

    They are for fully observed worlds without missions. `world` is a tuple of the arrays that they
    work on, and rows are stepped concurrently, so each thread has its own scratch arrays.
    """

    def select_thread(self, world: Any, thread: int) -> Any:
        """Return the `world` that the other functions get on this thread."""

    def generate(self, world: Any, row: int, key: int) -> None:
        """Put the world of `key` into `row`."""

    def apply_action(self, world: Any, row: int, action: int, goal: Ints) -> int:
        """Return the `Effect` of `action`, and apply it unless that is WRONG."""

    def get_distance(self, world: Any, row: int, goal: Ints) -> int:
        """Return the entry of `Worlds.distance` for `row`."""

    def get_timeout(self, world: Any, row: int) -> int:
        """Return the number of actions that a subtask may take in `row`."""

    def observe(self, world: Any, row: int, goal: Ints, out: Array) -> None:
        """Write the observation of `row` into `out` `[size]`."""


class FusedStepInputs(NamedTuple):
    """What a batch of worlds supplies to be trained on through one compiled function."""

    kernels: ModuleType  # implements `RowKernels`
    world: Any  # the argument of `RowKernels.select_thread`
    storage_dtype: str  # holds every observation of these worlds


class Worlds(ABC):
    """A batch of N worlds."""

    spaces: Spaces
    steady = False  # only an action with an effect, and never a move, changes what blocks a goal

    @property
    @abstractmethod
    def counts(self) -> Ints:
        """The true value of each of the vocabulary's quantities, `[N, Q]`."""

    @property
    @abstractmethod
    def patience(self) -> Ints:
        """How many actions a subtask may take, `[N]`."""

    @abstractmethod
    def arrays(self) -> Mapping[str, Array]:
        """The whole state of generated worlds, each `[N, ...]`. Resuming writes to these."""

    def restore(self) -> None:  # noqa: B027
        """Rebuilds whatever else the worlds keep, after `arrays` were written to."""

    @abstractmethod
    def generate(self, rows: Rows, keys: Keys) -> None:
        """Puts a new world in each row, which depends on its key alone."""

    @abstractmethod
    def layouts(self, rows: Rows) -> list[Layout]:
        """Describes worlds in which nothing has happened yet."""

    @abstractmethod
    def observe(self, rows: Rows, goals: Ints | None, out: Array | None = None) -> Array:
        """Observations `[len(rows), spaces.size]`, which show no goal if `goals` is None.

        The rows of `out` may be longer, and the rest of each is then undefined.
        """

    @abstractmethod
    def step(self, rows: Rows, actions: Ints, goals: Ints, undo_wrong: bool) -> Ints:
        """Takes one action in each row and gives its `Effect`.

        With `undo_wrong`, an action whose effect is WRONG changes nothing. A world that declares
        `needs` also gets goals whose subtask is `ACHIEVE`, for which every craft is WRONG.
        """

    @abstractmethod
    def distance(self, rows: Rows, goals: Ints) -> Ints:
        """Of goals as they come up: 0 if done already, `~i` if blocker `i` prevents it, else 1."""

    @abstractmethod
    def describe(self, row: int) -> str:
        """One world as text."""

    def draw(self, row: int, goal: Ints | None) -> Image:
        """A picture of one world, of the same size throughout an episode, with its goal marked."""

        return render_text_page(self.describe(row))

    def get_fused_step_inputs(self, thread_count: int) -> FusedStepInputs | None:
        """Return the inputs of a training step on `thread_count` threads, if there are kernels."""
        return None

    def facts(self, rows: Rows, facts: Ints) -> Bools:
        """Whether each `[fact, *arguments]` is true, in a world whose vocabulary has `facts`."""
        raise NotImplementedError

    def create_ledger(self) -> Ledger:
        """Return an empty record of the work that repairs in these worlds may not take back."""
        return Ledger()

    def here(self, rows: Rows) -> Ints:
        """The numbers for a repair that takes some, `[len(rows), K]`, as the agent can see them."""
        return allocate_integers(len(rows), 0)

    def disturb(self, row: int, key: int) -> str:
        """Makes a change that depends on the key and the state alone. Says what it was, if any."""
        raise PgaError("this world has no disturbances")


class Solved(Worlds):
    """Worlds with an expert. They have path ratios, and generated episodes that are solvable."""

    @abstractmethod
    def distance(self, rows: Rows, goals: Ints) -> Ints:
        """The fewest actions that do each goal, or `~i` where blocker `i` prevents it."""

    @abstractmethod
    def expert_actions(self, rows: Rows, goals: Ints) -> Ints:
        """The first of those fewest actions."""

    @abstractmethod
    def fulfil(self, rows: Rows, goals: Ints) -> Bools:
        """Does each goal at once. False where another path could change what comes later."""


class Pictured(Worlds):
    """Worlds whose observation is a picture, cut into squares of `spaces.tile` pixels."""

    @abstractmethod
    def tile_counts(self, rows: Rows) -> Ints:
        """What each square adds to `counts`, `[len(rows), tiles, Q]`, to train perception on."""


class Missions(Worlds):
    """Worlds that set their own tasks, and have the last word on how those turn out."""

    @abstractmethod
    def take_missions(self, rows: Rows) -> list[str]:
        """Holds worlds that were just generated to their missions. Gives those as programs."""

    @abstractmethod
    def overrule(self, rows: Rows, outcomes: Ints) -> Ints:
        """The `Outcome` that stands in each row, given the judge's."""

    @abstractmethod
    def objection(self, row: int, outcome: int) -> str:
        """Why the world ended an episode in this failure, or "" if that was the judge's doing."""


@dataclass(frozen=True)
class EnvironmentSpec:
    """All that decides which environment is meant.

    Attributes:
        name: A preset, or `module:Class`.
        observation: The kind of observation.
        encoded_options: The options that differ from the preset's, as JSON with sorted keys.
    """

    name: str
    observation: str = "symbols"
    encoded_options: str = "{}"

    @property
    def options(self) -> dict[str, Any]:
        return dict(json.loads(self.encoded_options))


class Environment(ABC):
    """A kind of world with one setting of its generator, such as `standard`."""

    vocabulary: Vocabulary
    spaces: Spaces
    observations: Sequence[str] = ("symbols",)
    policy = "pga.nets.DensePolicy"  # unless `policy.network` names another
    perception = "pga.perception.dense.DensePerception"
    fact_perception: str | None = None  # the network for the vocabulary's `facts`
    planner: Path | None = None  # its trained weights, and those of the learned chooser
    splits: Path | None = None  # a directory that holds train/, valid/ and test/, with programs
    goal_fields: Sequence[str] = ()  # those of an observation that show nothing but the goal
    extent = 1  # the largest number that a subtask can usefully take

    def __init__(self, name: str, observation: str = "symbols") -> None:
        if observation not in self.observations:
            raise PgaError(format_unknown_name("observation", observation, self.observations))
        self.name = name
        self.spec = EnvironmentSpec(name, observation)

    def get_options(self) -> dict[str, Any]:
        """Return the options of the world generator as plain data, with their defaults."""
        return {}

    def replace_options(self, options: Mapping[str, Any]) -> Environment:
        """Return an environment with the same spaces whose generator has `options`."""
        if options:
            raise PgaError(f"env={self.name} has no options that `practice` could change")
        return self

    def write_goals(self, observations: dict[str, Array], goals: Ints | None) -> None:
        """Replace any goal in the fields `[B, *shape]` by `goals` `[B, goal_width]`, or by none.

        `Agent.start` needs it. The result equals that of `Worlds.observe` with those goals.
        """
        raise PgaError(
            f"env={self.name} with observation={self.spec.observation} has no write_goals, so an "
            "agent cannot put its own goal into an observation"
        )

    def find_done_goals(self, observations: Mapping[str, Array], goals: Ints) -> Bools:
        """Return which `goals` need no action, and so get no reward, going by the fields alone."""
        return np.zeros(len(goals), bool)

    @property
    def has_expert(self) -> bool:
        return isinstance(self.worlds(1), Solved)

    @abstractmethod
    def worlds(self, count: int, purpose: Purpose = "evaluation") -> Worlds:
        """An empty batch that generates worlds of this kind."""

    @abstractmethod
    def read_layout(self, data: object) -> Layout:
        """Checks a world from a file and gives its clean form. Raises `DataError`.

        From a YAML file, every value arrives as text.
        """

    @abstractmethod
    def load(self, layouts: Sequence[Layout]) -> Worlds:
        """A batch that holds the given worlds."""

    def extent_of(self, layout: Layout) -> int:
        """The least `extent` that has room for this world."""
        return self.extent

    def check_fits(self, layout: Layout) -> None:  # noqa: B027
        """Raises `DataError` if a policy trained here could not see the whole world."""


class Levels(Environment):
    """An environment of `Missions`, in which `{"level": name, "seed": number}` is a layout."""

    levels: Sequence[str]  # those that an agent is scored on

    @abstractmethod
    def mission(self, level: str, seed: int) -> tuple[Layout, str]:
        """A world that is held to its mission, and the mission as a program. Raises `DataError`."""
