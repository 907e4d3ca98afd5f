"""Minigrid's BabyAI levels as a world. Minigrid itself generates, steps and verifies them."""

from pga.utils.plugins import require_package

require_package("BabyAI", "minigrid", "babyai")

from pga.worlds.babyai.environment import BabyAI  # noqa: E402

__all__ = ["BabyAI"]
