# @package _global_
# For eval.py. Programs that run at least 100 subtasks.
checkpoint: bundled:mining-general
env: standard
split: test-long
