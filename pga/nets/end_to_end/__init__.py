"""The baselines that read a whole instruction, with no interpreter."""

from pga.nets.end_to_end.policy import EndToEndPolicy

__all__ = ["EndToEndPolicy"]
