# @package _global_
# An end-to-end agent that reads the program's tokens with a transformer.
defaults:
  - lstm
  - _self_

agent: transformer
policy:
  encoder: transformer
