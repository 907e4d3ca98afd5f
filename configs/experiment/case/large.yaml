# @package _global_
# For eval.py. Open maps of up to 16 x 16.
checkpoint: bundled:mining-general
env: large
