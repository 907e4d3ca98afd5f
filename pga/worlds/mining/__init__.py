"""The mining gridworld of Sun, Wu and Lim (2020), as docs/mining.md defines it."""

from pga.worlds.mining.environment import Mining

__all__ = ["Mining"]
