# @package _global_
# The goal generates the weights that mix the map's planes, and is concatenated after that.
agent: ablation/input-only
policy:
  modulation: input
