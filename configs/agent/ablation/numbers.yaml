# @package _global_
# The goal's cell as coordinates, not a plane. They do not turn with the map, so compare this
# with ablation/asymmetric.
agent: ablation/numbers
policy:
  goal_cell: numbers
  symmetric: false
