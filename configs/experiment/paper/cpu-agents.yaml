# @package _global_
# The first sweep of `pga reproduce`: the paper's seven agents, a job on each core.
defaults:
  - override /hydra/launcher: parallel

total_steps: 16_384_000  # a whole number of updates for every agent
validations: 8
rollouts: 1
progress: false

hydra:
  sweeper:
    params:
      seed: 0,1,2
      agent: transformer-english,lstm-english,transformer,lstm,tree-rnn,concat,modular
