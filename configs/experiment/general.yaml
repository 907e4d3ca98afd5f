# @package _global_
# The bundled `mining-general`. It trains on maps of at most 12 x 12, and then takes any.
env: maze
total_steps: 6_000_000
wrong_penalty: 0.5
penalty_delay: 200_000
precision: float32
policy:
  network: pga.nets.PlanningPolicy
replays: 20
rollout:
  worlds: 2048
ppo:
  minibatch: 2048
  gae_lambda: 0.9
  entropy: 0.01
  final_entropy: 0
  barrier: 0.0003
  muon_lr: 0.01
  muon_decay: 0.03
  max_grad_norm: 0.5
