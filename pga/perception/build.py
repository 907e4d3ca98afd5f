"""Makes the perception network that a config names, ours or the user's own."""

from typing import Any

import torch
from torch import nn

from pga.core.world import Environment
from pga.perception.config import PerceptionConfig
from pga.utils.errors import PgaError
from pga.utils.options import get_constructor_defaults, resolve_options
from pga.utils.plugins import import_class


def build_perception(
    environment: Environment, config: dict[str, Any]
) -> tuple[nn.Module, dict[str, Any]]:
    """Return the network, and `config` with the defaults of the network's own options."""
    name, spaces = config["network"] or environment.perception, environment.spaces
    network = import_class("perception.network", name, nn.Module, "torch.nn")
    common_names = tuple(PerceptionConfig.model_fields)
    given = {key: value for key, value in config.items() if key not in common_names}
    options = resolve_options(
        "perception", given, get_constructor_defaults(network, 3), common_names
    )
    try:
        model = network(spaces, len(environment.vocabulary.quantities), config["width"], **options)
    except (TypeError, ValueError, KeyError) as error:
        raise PgaError(f"perception.network={name}: its constructor raised {error!r}") from None
    observation = spaces.split(torch.zeros(2, spaces.size, dtype=getattr(torch, spaces.dtype)))
    with torch.no_grad():
        shape = tuple(model.eval()(observation, torch.zeros(2, dtype=torch.int64)).shape)
    if shape != (2,):
        raise PgaError(f"perception.network={name} must give counts of shape (2,), not {shape}")
    return model, config | options
