# As many jobs at once as there are cores. Set hydra.launcher.n_jobs for fewer.
defaults:
  - joblib

n_jobs: -1
batch_size: 1
