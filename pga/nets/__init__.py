"""Policy networks."""

from pga.nets.convolutional import ConvolutionalPolicy
from pga.nets.dense import DensePolicy
from pga.nets.end_to_end import EndToEndPolicy
from pga.nets.mapping import MappingPolicy
from pga.nets.modulated import ModulatedPolicy
from pga.nets.pixels import PixelPolicy
from pga.nets.planning import PlanningPolicy
from pga.nets.policy import Policy
from pga.nets.recurrent import RecurrentPolicy, SteppedPolicy

__all__ = [
    "ConvolutionalPolicy",
    "DensePolicy",
    "EndToEndPolicy",
    "MappingPolicy",
    "ModulatedPolicy",
    "PixelPolicy",
    "PlanningPolicy",
    "Policy",
    "RecurrentPolicy",
    "SteppedPolicy",
]
