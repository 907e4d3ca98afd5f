# @package _global_
# The second sweep of `pga reproduce`. It is short: given long enough, most of these reach 99.9%.
defaults:
  - /experiment/paper/cpu-agents

total_steps: 3_276_800
validations: 4
rollouts: 0

hydra:
  sweeper:
    params:
      agent: ablation/conv,ablation/a2c,ablation/numbers,ablation/asymmetric,ablation/input-only,ablation/layers-only,concat,modular
