# @package _global_
# The program guided agent. The defaults are its settings.
agent: modular
