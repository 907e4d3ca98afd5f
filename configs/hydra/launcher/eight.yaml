# Eight jobs at once, for jobs too small to fill a GPU alone.
defaults:
  - parallel

n_jobs: 8
