# Hydra itself writes nothing but a sweep's multirun.yaml: each job looks after its own directory.
hydra:
  run:
    dir: .
  sweep:
    subdir: .  # jobs name their directories by their settings
  output_subdir: null
  help:
    template: |
      ${hydra.help.header}
      Give settings as key=value, such as seed=1. With -m, a list sweeps: seed=0,1,2.
      docs/ explains each of them, and --hydra-help shows Hydra's own flags.

      $APP_CONFIG_GROUPS
      $CONFIG
