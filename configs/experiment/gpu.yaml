# @package _global_
# Batches large enough to keep a GPU busy. The sizes are extrapolated: see docs/results.md.
device: cuda
total_steps: 80_000_000
checkpoint_every: 20_000_000
penalty_warmup: 10_000_000
validations: 4
rollout:
  worlds: 32768
ppo:
  minibatch: 65536
