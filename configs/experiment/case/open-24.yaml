# @package _global_
# For eval.py. Maps twice as wide as any that the agent trained on.
checkpoint: bundled:mining-general
env: open-24
