# Model-written phrases with which the describer words this world's vocabulary.

# Each name is [one of them, several of them].
symbols:
  Wood: [[piece of wood, pieces of wood], [wood, wood], [log, logs]]
  Iron: [[piece of iron, pieces of iron], [iron, iron], [iron bar, iron bars]]
  Gold: [[piece of gold, pieces of gold], [gold, gold], [gold nugget, gold nuggets]]
  Flat: [[flat cell, flat cells], [flat tile, flat tiles]]
  Bridge: [[bridge, bridges], [crossing, crossings]]
  Merchant: [[merchant, merchants], [trader, traders]]
  Wall: [[wall, walls], [wall tile, wall tiles]]
  River: [[river cell, river cells], [water tile, water tiles]]

# {0}, {1} and {2} are the subtask's arguments.
subtasks:
  mine: ["mine one {0}", "collect one {0}", "pick up one {0}", "gather a single {0}", "fetch one {0}"]
  sell: ["sell one {0}", "trade one {0}", "sell a single {0}", "take one {0} to a merchant and sell it"]
  place: ["place one {0} at ({1}, {2})", "put one {0} on cell {1}, {2}", "drop a single {0} at ({1}, {2})",
          "leave one {0} in column {1}, row {2}", "set down one {0} in row {2}, column {1}"]
  goto: ["go to ({0}, {1})", "walk to cell {0}, {1}", "move to column {0}, row {1}",
         "head for row {1}, column {0}", "make your way to ({0}, {1})"]
  build_bridge: ["build a bridge", "bridge the river", "construct a bridge", "lay a bridge over the water"]

# {amount} is such as "at least 3" or "no", {things} the symbol, and {be} "is" or "are".
counts:
  agent: ["you have {amount} {things}", "you hold {amount} {things}", "you are carrying {amount} {things}",
          "your inventory has {amount} {things}"]
  env: ["there {be} {amount} {things} on the map", "the map has {amount} {things}",
        "{amount} {things} {be} on the map", "the world contains {amount} {things}"]
