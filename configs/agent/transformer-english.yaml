# @package _global_
# An end-to-end agent that reads English with a transformer.
defaults:
  - transformer
  - _self_

agent: transformer-english
policy:
  encoder: conv-transformer
  glimpses: 2
instruction:
  language: english
  curriculum: 1  # words take longer to learn, so programs stay short for longer
