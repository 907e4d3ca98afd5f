# @package _global_
# A small network and batch that pass 99% in seconds: for trying things out, and for sweeps.
total_steps: 750_000
penalty_warmup: 200_000
replays: 8
validations: 3
policy:
  if_accepted:  # by the network's constructor, and unless they are set otherwise
    depth: 2
    radius: 2
rollout:
  worlds: 2048
ppo:
  minibatch: 2048
  muon_lr: 0.04
  muon_decay: 0.3
  entropy: 0.02
  final_entropy: 0
  barrier: 0.003
  gae_lambda: 0.9
  max_grad_norm: 0.02  # steadies a fast start, but would drown out the rare failures of a long run
