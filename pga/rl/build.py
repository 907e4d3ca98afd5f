"""Finds the learner that a config names, ours or the user's own."""

import inspect
from typing import Any

from pga.rl.algorithm import Algorithm
from pga.rl.config import AlgorithmConfig
from pga.utils.errors import PgaError
from pga.utils.options import get_attribute_defaults, resolve_options
from pga.utils.plugins import import_class

RESERVED_NAMES = {"name", "policy", "envs", "horizon", "config", "precision", "capture_mode"}


def resolve_algorithm(config: AlgorithmConfig) -> tuple[type[Algorithm], dict[str, Any]]:
    """Return the class, and the values of all its own settings."""
    algorithm_class = import_class("algorithm", config.name, Algorithm, "pga.rl")
    if inspect.isabstract(algorithm_class):
        raise PgaError(f"algorithm={config.name}: define update(self, rollout), or subclass PPO")
    defaults = get_attribute_defaults(algorithm_class)
    for name in (config.model_extra or {}).keys() - defaults.keys():
        if hasattr(algorithm_class, name):
            raise PgaError(
                f"algorithm.{name} is no setting: that needs an annotation, and a default that is "
                "a bool, int, float or str"
            )
    for name in defaults.keys() & RESERVED_NAMES:
        raise PgaError(f"algorithm={config.name}: a setting cannot be called {name!r}")
    return algorithm_class, resolve_options(
        "algorithm", config.model_extra or {}, defaults, ("name",)
    )
