# @package _global_
# For eval.py. Small open maps.
checkpoint: bundled:mining-general
env: standard
