# One GPU for each job. Add hydra.launcher.partition=NAME if your cluster needs one.
defaults:
  - submitit_slurm

gpus_per_node: 1
cpus_per_task: 4
mem_gb: 8
timeout_min: 60
max_num_timeout: 10  # a job that is pre-empted or out of time saves, and resumes when requeued
