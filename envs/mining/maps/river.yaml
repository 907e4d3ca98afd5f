# The gold lies across a river with no bridge.
map:
  - ".W.~..G"
  - "A..~.I."
  - "...~..."
  - "M..~G.M"
  - "..W~..."
  - ".I.~.G."
