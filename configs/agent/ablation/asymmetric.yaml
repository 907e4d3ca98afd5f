# @package _global_
# No weights are shared between the map's rotations and reflections.
agent: ablation/asymmetric
policy:
  symmetric: false
