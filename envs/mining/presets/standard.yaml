# Small open maps, like the paper's.
world: pga.worlds.mining:Mining
min_side: 5
max_side: 8
max_walls: 0.0  # share of the cells
max_items: 8    # of each item, on the map
max_held: 15    # of each item, in the inventory
