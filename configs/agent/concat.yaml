# @package _global_
# The modular agent with no goal-generated weights: the goal is concatenated to each layer's input.
agent: concat
policy:
  modulation: none
