# @package _global_
# Searches PPO's settings with Optuna: python train.py -m experiment=tune
defaults:
  - quick
  - override /hydra/sweeper: optuna

validations: 1
rollouts: 0

hydra:
  sweeper:
    direction: maximize  # completion on `valid`
    n_trials: 20
    n_jobs: 1
    sampler:
      seed: 0  # so a repeated command proposes the same trials, and skips those it has
    params:
      ppo.lr: tag(log, interval(1e-3, 3e-2))
      ppo.muon_lr: tag(log, interval(3e-3, 6e-2))
      ppo.entropy: tag(log, interval(0.005, 0.2))
