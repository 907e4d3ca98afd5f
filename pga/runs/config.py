"""The settings of a training run and of an evaluation, with the command line's defaults."""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from pga.lang.sampler import SamplerConfig
from pga.perception.config import PerceptionConfig
from pga.rl.config import AlgorithmConfig, PPOConfig, RolloutConfig
from pga.runs.foreign_names import OUR_SETTINGS
from pga.runs.presets import get_recipe_practice, read_agent_presets
from pga.utils.endpoint import DEFAULT_TIMEOUT
from pga.utils.errors import PgaError, format_unknown_name
from pga.utils.settings import Settings, flatten_settings, merge_settings, split_commas
from pga.utils.trust import check_trusted


def _path(value: object) -> object:
    if isinstance(value, os.PathLike):  # as a bare word, it could be taken for a split or an agent
        text = os.path.expanduser(value)
        return text if os.sep in text else os.path.join(os.curdir, text)
    return os.path.expanduser(value) if isinstance(value, str) else value


def _list_paths(value: object) -> object:
    """A comma separates paths, unless the whole text is a path."""
    if isinstance(value, list | tuple):
        return value
    is_list = isinstance(value, str) and not os.path.exists(os.path.expanduser(value))
    return split_commas(value) if is_list else [value]


def _check_sampler(values: dict[str, Any]) -> dict[str, Any]:
    try:
        return SamplerConfig.from_dict(values).model_dump(exclude_unset=True)
    except PgaError as error:
        raise ValueError(str(error)) from None


ModuleNames = Annotated[list[str], BeforeValidator(split_commas)]
GeneratorOptions = dict[str, bool | int | float | str | list[Any]]
PathText = Annotated[str, BeforeValidator(_path), Field(min_length=1)]
Paths = Annotated[list[PathText], BeforeValidator(_list_paths), Field(min_length=1)]
Device = Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")]


class PolicyConfig(Settings):
    """Every other key goes to the network's constructor, such as `width`."""

    model_config = ConfigDict(extra="allow")

    network: str | None = None  # the world's own by default


class InstructionConfig(Settings):
    """For the end-to-end agents alone."""

    language: Literal["program", "english"] = "program"
    reward: Literal["subtask", "sparse"] = "subtask"  # sparse pays only at a program's end
    # The share of the run over which programs grow to their full length; 0 for no curriculum.
    curriculum: float = Field(default=0.5, ge=0, le=1)
    sharing: int = Field(default=4, ge=1)  # worlds for each new instruction in an update


class TrainConfig(Settings):
    agent: str = "modular"  # a file in configs/agent/, which changes the defaults below
    run_dir: PathText | None = None  # a new directory under runs/ by default
    label: str | None = None  # names the run in reports
    seed: int = Field(default=0, ge=0)
    env: str = "standard"
    generator: GeneratorOptions = Field(default={})  # options of `env` that differ from its preset
    observation: str = "symbols"  # or pixels
    programs: PathText = "split:train"  # a split, or a file or directory of programs
    valid: PathText = "split:valid"  # the same, to measure progress on
    total_steps: int = Field(default=12_000_000, ge=1)  # rounded up to whole updates
    init_from: PathText | None = None  # a trained agent to start from
    wrong_penalty: float = Field(default=0.1, ge=0)  # for a craft that the subtask did not ask for
    penalty_delay: int = Field(default=0, ge=0)  # steps for which it stays 0
    penalty_warmup: int = Field(default=1_000_000, ge=1)  # steps over which it then grows
    practice_worlds: bool = True  # false trains on the preset's own worlds, and ignores `practice`
    # Options of the world generator that differ in training; configs/practice.yaml has the default.
    practice: dict[str, int | float] | None = None
    replays: int = Field(default=30, ge=0)  # at most, of an episode that wasted steps

    device: Device = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    threads: int | None = Field(default=None, ge=1, le=1024)  # all the cores by default
    cuda_graphs: bool = True  # on a GPU, capture inference and the update where that is possible
    checkpoint_every: int = Field(default=2_000_000, ge=1)  # steps
    validations: int = Field(default=5, ge=1)  # spread evenly; the last ends the run
    rollouts: int = Field(default=2, ge=0)  # animated at each validation
    progress: bool = True
    trust: ModuleNames = Field(default=[])  # modules that a stored file may import

    algorithm: AlgorithmConfig = AlgorithmConfig()
    rollout: RolloutConfig = RolloutConfig()
    ppo: PPOConfig = PPOConfig()
    policy: PolicyConfig = PolicyConfig()
    perception: PerceptionConfig = PerceptionConfig()
    instruction: InstructionConfig = InstructionConfig()
    # Those of `SamplerConfig` that are given. With any, `train` and `valid` are sampled anew.
    sampler: Annotated[dict[str, Any], AfterValidator(_check_sampler)] = Field(default={})

    @model_validator(mode="before")
    @classmethod
    def _with_the_agents_defaults(cls, values: Any) -> Any:
        values = move_rollout_settings(values) if isinstance(values, dict) else values
        if not isinstance(values, dict) or not isinstance(name := values.get("agent"), str):
            return values
        if name not in read_agent_presets():
            raise ValueError(format_unknown_name("agent", name, read_agent_presets()))
        return merge_settings(read_agent_presets()[name], values)

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        step_count, minibatch = self.rollout.step_count, self.ppo.minibatch
        is_ppo = self.algorithm.name == AlgorithmConfig().name and self.ppo.algorithm == "ppo"
        if is_ppo and step_count % min(minibatch, step_count):
            raise ValueError(
                f"ppo.minibatch ({minibatch}) must divide worlds x horizon ({step_count})"
            )
        if self.sampler and self.programs not in ("train", "split:train"):
            raise ValueError("sampler.* samples the training programs, so leave out programs=")
        return self

    @classmethod
    def unknown(cls, key: str) -> str:
        if ours := OUR_SETTINGS.get(key.rpartition(".")[2]):
            return f"unknown setting '{key}'; here it is {ours}"
        if key.startswith("env."):
            return f"unknown setting '{key}'; here it is generator.{key.removeprefix('env.')}"
        return super().unknown(key)


class RepairConfig(Settings):
    repair: bool = False  # clear what blocks a subtask
    chooser: Literal["cheapest", "random", "learned", "llm"] = "cheapest"
    planner: PathText | None = None  # from `pga train-planner`; the world's own by default
    affordances: PathText | None = None  # more triples, for the learned chooser
    endpoint: str | None = None  # for the llm chooser: an OpenAI-compatible URL
    model: str | None = None  # and the model's name there
    endpoint_timeout: float = Field(default=DEFAULT_TIMEOUT, gt=0, lt=1e6)  # seconds, for a request

    @model_validator(mode="after")
    def _all_of_use(self) -> Self:
        llm, learned = self.chooser == "llm", self.chooser == "learned"
        faults = {
            "chooser= and planner= need repair=true": not self.repair
            and (self.planner or self.chooser != "cheapest"),
            "chooser=llm needs endpoint= and model=": llm and not (self.endpoint and self.model),
            "endpoint= and model= are for chooser=llm": not llm and (self.endpoint or self.model),
            "affordances= is for chooser=learned": not learned and self.affordances,
        }
        for message, found in faults.items():
            if found:
                raise ValueError(message)
        return self


class EvalConfig(RepairConfig):
    checkpoint: PathText = "bundled:mining"  # or a .pt file, or a run's or a sweep's directory
    trust: ModuleNames = Field(default=[])  # modules that the checkpoint may import
    out: PathText | None = None  # a new directory by default
    env: str | None = None  # the agent's own by default
    generator: GeneratorOptions = Field(default={})  # over the agent's own, if `env` is not given

    # Each of these three takes one value or several. Without any: test and test-complex.
    split: Annotated[list[str], BeforeValidator(split_commas)] | None = None
    episodes: Paths | None = None
    program: Paths | None = None  # files or directories
    worlds_per_program: int = Field(default=10, ge=1, le=100_000)
    world: PathText | None = None  # for `program`; without it, generated worlds
    library: PathText | None = None  # a directory of behaviours that `program` calls
    level: str | None = Field(default=None, min_length=1)  # for its missions, or `program`
    first_seed: int = Field(default=0, ge=0)  # of the level
    count: int = Field(default=1_000, ge=1, le=1_000_000)  # of its seeds

    policy: Literal["learned", "expert", "random"] = "learned"
    perception: Literal["learned", "oracle"] | None = None  # oracle unless the policy is learned
    perception_noise: float = Field(default=0, ge=0, le=1)  # the chance that an answer is flipped
    greedy: bool = False  # take the learned policy's likeliest action instead of sampling
    seed: int = Field(default=0, ge=0)
    disturbances: float = Field(default=0, ge=0, le=1)  # the chance of one, after each action

    device: Device = "cpu"
    threads: int | None = Field(default=None, ge=1, le=1024)  # all the cores by default
    batch_size: int = Field(default=8_192, ge=1)
    rollouts: int = Field(default=3, ge=0)  # animated for each suite

    @property
    def perceiver(self) -> str:
        return self.perception or ("learned" if self.policy == "learned" else "oracle")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for rivals in (("split", "world", "level"), ("episodes", "world", "level")):
            given = [f"{name}=" for name in rivals if getattr(self, name) is not None]
            if len(given) > 1:
                raise ValueError(f"give only one of {' and '.join(given)}")
        for name in () if self.level else ("first_seed", "count"):
            if getattr(self, name) != EvalConfig.model_fields[name].default:
                raise ValueError(
                    f"{name}= needs a level= to take its seeds from; a split runs whole"
                )
        if self.repair and self.perception_noise:
            raise ValueError(
                "perception_noise= does not reach the planner, so it cannot go with repair="
            )
        if self.library and not self.program:
            raise ValueError("library= needs a program= that calls it")
        if self.world and not self.program:
            raise ValueError("world= needs a program= to run on it")
        return self


def move_rollout_settings(config: dict[str, Any]) -> dict[str, Any]:
    """Return `config` with `ppo.worlds` and `ppo.horizon`, which are aliases, under `rollout`."""
    if (
        not isinstance(ppo := config.get("ppo"), dict)
        or not ppo.keys() & RolloutConfig.model_fields
    ):
        return config
    moved = {key: ppo[key] for key in RolloutConfig.model_fields if ppo.get(key) is not None}
    kept = {key: value for key, value in ppo.items() if key not in RolloutConfig.model_fields}
    return merge_settings(config | {"ppo": kept}, {"rollout": moved})


def migrate_config(config: dict[str, Any]) -> dict[str, Any]:
    """A stored config of any format, with the later settings that describe what its run did."""
    later_settings = {
        "observation": "symbols",
        "label": None,
        "generator": {},
        "algorithm": {"name": "pga.rl.PPO"},
        "perception": {"network": None, "visited_share": 0.0},
        "sampler": {},
    }
    config = merge_settings(later_settings, move_rollout_settings(config))
    if "practice" not in config and "env" in config:
        widened = config.get("practice_worlds", True)
        config["practice"] = get_recipe_practice(config["env"]) if widened else {}
    if "agent" in config:
        return config
    added: dict[str, Any] = {
        "agent": "modular",
        "penalty_delay": 0,
        "ppo": {"algorithm": "ppo"},
        "instruction": InstructionConfig().model_dump(),  # a modular agent uses none of them
    }
    if flatten_settings(config).get("policy.network") == "pga.nets.ModulatedPolicy":
        added["policy"] = {"modulation": "both", "goal_cell": "plane"}
    return merge_settings(added, config)


def check_stored_config(config: dict[str, Any], origin: object, trains: bool = False) -> None:
    """Refuse a config from the file `origin` that names a module which the user does not trust."""
    for class_name in list_class_names(config, trains):
        check_trusted(class_name, origin)


def list_class_names(config: dict[str, Any], trains: bool = False) -> list[str]:
    """Return the classes that building an agent from `config`, or training it, imports by name."""
    settings = flatten_settings(config)
    keys = (
        "policy.network",
        "perception.network",
        *(("algorithm", "algorithm.name") if trains else ()),
    )
    names, env = [str(settings[key]) for key in keys if settings.get(key)], str(settings.get("env"))
    return [*names, env] if ":" in env else names
