# Walls, for an agent trained with env=maze.
map:
  - "A..#....G."
  - ".#.#.##..."
  - ".#...#.I#."
  - ".###.#..#."
  - "W....M..#G"
  - ".##.###..."
  - "..#.I.#.W."
  - "M.#...#..."
inventory: {Wood: 2}
