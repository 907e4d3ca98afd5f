# Every name that a mining program can use. The simulator numbers them in the order given here.
symbols:
  item: [Wood, Iron, Gold]
  terrain: [Flat, Bridge, Merchant, Wall, River]

subtasks:
  mine: [item]
  sell: [item]
  place: [item, number, number]
  goto: [number, number]
  build_bridge: []

# Queries that give a count, with the kind of each argument.
counts:
  agent: [item]
  env: [item or terrain]

# is_there[X] means env[X] > 0.
predicates:
  is_there: env

# How a subtask changes the counts, as [query, symbol, change]; `item` is the subtask's own.
# The program sampler uses these to write loops that end.
effects:
  mine: [[agent, item, 1], [env, item, -1]]
  sell: [[agent, item, -1]]
  place: [[agent, item, -1], [env, item, 1]]
  build_bridge: [[agent, Wood, -1], [env, River, -1], [env, Bridge, 1]]

actions: [up, down, left, right,
          mine_wood, mine_iron, mine_gold,
          place_wood, place_iron, place_gold,
          sell_wood, sell_iron, sell_gold,
          build_bridge]

# Why a subtask cannot be done.
blockers:
  - the item is not held
  - there is none on the map
  - it is out of reach
  - the cell is not walkable
  - the cell is off the map

# The rest is for the planner. Facts are true or false, and programs cannot ask them.
facts:
  reachable: [item or terrain]  # the agent can walk onto or up to one
  walkable: [number, number]
  connected: [number, number]   # the agent can walk to that cell

# A subtask is blocked until all of these hold. They are cleared in this order.
needs:
  mine(item): ["env[item] > 0", "reachable[item]"]
  sell(item): ["env[Merchant] > 0", "agent[item] > 0", "reachable[Merchant]"]
  place(item, x, y): ["walkable[x, y]", "agent[item] > 0", "connected[x, y]"]
  goto(x, y): ["walkable[x, y]", "connected[x, y]"]
  build_bridge(): ["env[River] > 0", "reachable[River]", "agent[Wood] > 0"]

# The facts that a subtask can make true; `_` is any argument.
enables:
  build_bridge: [[reachable, _], [connected, _, _]]

# The crafts that can be repairs, each as [the subtask that it does, its symbols..., when it is one].
# `own`: the blocked subtask or condition names its item.
# `achieve`: it moves a count in the condition of an `achieve` towards being met.
repairs:
  build_bridge: [build_bridge, always]
  mine_wood: [mine, Wood, always]
  mine_iron: [mine, Iron, own]
  mine_gold: [mine, Gold, own]
  place_wood: [place, Wood, achieve]
  place_iron: [place, Iron, achieve]
  place_gold: [place, Gold, achieve]
  sell_wood: [sell, Wood, achieve]
  sell_iron: [sell, Iron, achieve]
  sell_gold: [sell, Gold, achieve]
