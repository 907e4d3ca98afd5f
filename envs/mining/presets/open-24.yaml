# Open maps of one size, with as many items as `large`.
world: pga.worlds.mining:Mining
min_side: 24
max_side: 24
max_walls: 0.0
max_items: 24
max_held: 15
