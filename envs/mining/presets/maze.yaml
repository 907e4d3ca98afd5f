# Walls to find a way around.
world: pga.worlds.mining:Mining
min_side: 8
max_side: 12
max_walls: 0.2
max_items: 8
max_held: 15
