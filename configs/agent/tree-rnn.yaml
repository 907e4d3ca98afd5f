# @package _global_
# An end-to-end agent that reads the program's syntax tree.
defaults:
  - lstm
  - _self_

agent: tree-rnn
policy:
  encoder: tree
