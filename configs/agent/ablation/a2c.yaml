# @package _global_
# The paper's learner: one RMSprop step on each batch of 5-step returns.
agent: ablation/a2c
replays: 20
rollout:
  worlds: 256
  horizon: 5
ppo:
  algorithm: a2c
  optimizer: rmsprop
  lr: 0.003
  gae_lambda: 1
  entropy: 0.01
  final_entropy: 0.005
  barrier: 0.0003
  max_grad_norm: 0.5
