# @package _global_
# For eval.py. Both modules see only the picture.
checkpoint: bundled:mining-pixels
env: standard
