# The only bridge is at the far end of the river.
map:
  - ".A...W.."
  - "...M...."
  - ".W....I."
  - "~~~~~~~="
  - ".G......"
  - "....I..."
  - "G......M"
inventory: {Gold: 1}
