# @package _global_
# The full budget. The tuned batches are too small to fill a GPU, so several jobs share each one.
defaults:
  - /experiment/paper/cpu-agents
  - override /hydra/launcher: eight

device: cuda
total_steps: 163_840_000
checkpoint_every: 10_000_000
validations: 20

hydra:
  sweeper:
    params:
      seed: 0,1,2,3,4
