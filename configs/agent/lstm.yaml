# @package _global_
# An end-to-end agent that reads the program's tokens with an LSTM. The other four build on it.
agent: lstm
total_steps: 16_384_000
penalty_delay: 1_000_000  # until it can read, most of its crafts are wrong
practice_worlds: false
replays: 0
policy:
  network: pga.nets.EndToEndPolicy
  encoder: lstm
  glimpses: 3
  depth: 2
  radius: 3
rollout:
  worlds: 1024
  horizon: 16
ppo:
  minibatch: 4096
  lr: 0.012
  gamma: 0.88
  gae_lambda: 0.7
  entropy: 0.03
  final_entropy: 0.01
  barrier: 0.003
  muon_lr: 0.01
  muon_decay: 0.03
  max_grad_norm: 0.5
