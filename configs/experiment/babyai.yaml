# @package _global_
# The bundled `babyai`. Minigrid's steps are dear, so each is used twice.
env: babyai
total_steps: 6_000_000
checkpoint_every: 500_000
replays: 20
rollout:
  worlds: 512
  horizon: 16
ppo:
  minibatch: 1024
  epochs: 2
  lr: 0.005
  muon_lr: 0.003
  gamma: 0.95
  gae_lambda: 0.85
  entropy: 0.03
  final_entropy: 0.015
  muon_decay: 0.03
  max_grad_norm: 0.5
perception:
  steps: 3000
  batch: 1024
