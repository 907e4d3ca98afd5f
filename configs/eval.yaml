# The settings and their defaults are typed in pga/runs/config.py; --help prints them.
defaults:
  - eval_defaults
  - common
  - _self_
  - config_file
  - experiment: null
  - override hydra/job_logging: none

hydra:
  sweep:
    dir: ${out}
  callbacks:
    sweep:
      _target_: pga.cli.sweeping.Sweep
  help:
    header: Evaluates an agent, by default the bundled one on test and test-complex.
