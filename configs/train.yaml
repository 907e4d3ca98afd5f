# The settings and their defaults are typed in pga/runs/config.py; --help prints them.
defaults:
  - train_defaults
  - common
  - _self_
  - agent: modular
  - config_file  # the settings of a plain file given by --config-path or --config-name
  - experiment: null
  - override hydra/job_logging: none

hydra:
  sweep:
    dir: ${run_dir}
  callbacks:
    sweep:
      _target_: pga.cli.sweeping.TrainingSweep
  help:
    header: Trains an agent. The same command with the same run_dir resumes it.
