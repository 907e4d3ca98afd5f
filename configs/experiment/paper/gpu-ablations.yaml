# @package _global_
# The ablations at the full budget.
defaults:
  - /experiment/paper/cpu-ablations
  - override /hydra/launcher: eight

device: cuda
total_steps: 32_768_000
validations: 10

hydra:
  sweeper:
    params:
      seed: 0,1,2,3,4
