"""Makes the policy network that a config names, ours or the user's own."""

from typing import Any

import torch

from pga.core.arrays import Spaces
from pga.lang.tokens import tokenize_english
from pga.nets import EndToEndPolicy, Policy, RecurrentPolicy
from pga.utils.errors import PgaError
from pga.utils.options import get_constructor_defaults, resolve_options
from pga.utils.plugins import import_class


def build_policy(spaces: Spaces, config: dict[str, Any]) -> tuple[Policy, dict[str, Any]]:
    """Also gives the config with the network's defaults filled in, since those may change."""
    options = dict(config)
    name = options.pop("network")
    network = import_class("policy.network", name, Policy, "pga.nets")
    defaults, suggested = get_constructor_defaults(network, 1), options.pop("if_accepted", {})
    accepted = {key: value for key, value in suggested.items() if key in defaults}
    options = resolve_options("policy", accepted | options, defaults, ("network",))
    try:
        try:
            policy = network(spaces, **options)
        except (TypeError, ValueError) as error:
            raise PgaError(f"policy: {name} refuses {options}: {error}") from None
        _check_outputs(name, policy)
    except KeyError as error:
        raise PgaError(
            f"policy: {name} needs the field {error}, but this observation has only "
            f"{', '.join(spaces.fields)}; choose another network or observation"
        ) from None
    return policy, {"network": name} | options


@torch.no_grad()
def _check_outputs(name: str, policy: Policy) -> None:
    spaces, recurrent = policy.spaces, isinstance(policy, RecurrentPolicy)
    batch = (2, 3) if recurrent else (2,)
    blank = spaces.split(torch.zeros(*batch, spaces.size, dtype=getattr(torch, spaces.dtype)))
    expected, past = [(*batch, len(spaces.actions)), batch], []
    if isinstance(policy, RecurrentPolicy):
        expected.append((2, policy.memory_size))
        past = [policy.blank_memory(2), torch.zeros(batch, dtype=torch.bool)]
    if isinstance(policy, EndToEndPolicy):
        policy.read(policy.lexicon.texts([tokenize_english("")]))
    results = list(policy.eval()(blank, *past))
    for key, output in results.pop().items() if isinstance(results[-1], dict) else ():
        if output.shape[: len(batch)] != batch:
            raise PgaError(f"policy: the shape of {name}'s output {key!r} must begin with {batch}")
    shapes = [tuple(output.shape) for output in results]
    if shapes != expected:
        outputs = "logits, values and memory" if recurrent else "logits and values"
        raise PgaError(f"policy: {name} must give {outputs} of shapes {expected}, not {shapes}")
