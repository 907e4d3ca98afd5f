# @package _global_
# The paper's kind of network: modulated convolutions over the whole map. It learns more slowly,
# so it gets more and smaller updates, and time to discover `place` before wrong crafts cost.
agent: ablation/conv
penalty_delay: 1_000_000
practice_worlds: false
replays: 0
policy:
  network: pga.nets.ConvolutionalPolicy
rollout:
  worlds: 1024
ppo:
  minibatch: 1024
  lr: 0.003
  gamma: 0.88
  gae_lambda: 0.8
  entropy: 0.02
  final_entropy: 0.01
  barrier: 0.003
  muon_lr: 0.01
  muon_decay: 0.03
  max_grad_norm: 0.5
