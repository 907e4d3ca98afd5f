# Open maps with four times the area of `standard`.
world: pga.worlds.mining:Mining
min_side: 12
max_side: 16
max_walls: 0.0
max_items: 24
max_held: 15
