# @package _global_
# For eval.py. Walls on up to a fifth of the cells.
checkpoint: bundled:mining-general
env: maze
