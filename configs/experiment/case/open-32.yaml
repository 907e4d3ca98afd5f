# @package _global_
# For eval.py. Maps of seven times the largest area that the agent trained on.
checkpoint: bundled:mining-general
env: open-32
