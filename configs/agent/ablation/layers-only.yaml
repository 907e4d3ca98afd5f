# @package _global_
# The goal scales and shifts the layers, which see every plane unmixed.
agent: ablation/layers-only
policy:
  modulation: layers
