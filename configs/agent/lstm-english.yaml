# @package _global_
# An end-to-end agent that reads English with an LSTM.
defaults:
  - lstm
  - _self_

agent: lstm-english
policy:
  glimpses: 2
instruction:
  language: english
  curriculum: 1  # words take longer to learn, so programs stay short for longer
