# @package _global_
# The bundled `mining-pixels`. A picture is 70 kB, so batches are small.
observation: pixels
total_steps: 5_000_000
penalty_delay: 200_000
penalty_warmup: 500_000
replays: 4
checkpoint_every: 500_000
policy:
  network: pga.nets.PixelPolicy
perception:
  width: 320
  steps: 12_000
  batch: 16
  lr: 0.002
rollout:
  worlds: 768
ppo:
  minibatch: 768
  lr: 0.006
  muon_lr: 0.008
  gae_lambda: 0.9
  entropy: 0.03
  final_entropy: 0.03
  barrier: 0.003
  muon_decay: 0.03
  max_grad_norm: 0.5
