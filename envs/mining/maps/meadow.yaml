# Open land, with a stack of gold and something in the agent's pockets.
map:
  - "...W.."
  - ".M...I"
  - "..A..."
  - "G...W."
  - "..I..M"
inventory: {Wood: 7, Iron: 2}
items: [[Gold, 1, 4, 2]]
