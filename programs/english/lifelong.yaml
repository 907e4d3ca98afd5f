# A model-written stream of mining tasks, for `python -m benchmarks.lifelong`.
# A task is [kind, instruction, the program that it means]. The agent sees only the instruction.

# What the scripted user answers when asked. Each {name} stands for one word of the question.
guidance:
  stock up for winter: Chop wood until you have at least 10, then go to (1, 1).
  stock up on {a}: Mine {a} until you have at least 12.
  cash out your {a}: Sell all your {a}.
  flip {a} {b}: "{a} times, mine one {b} and sell it."
  do a lap: Go to (1, 1), then (4, 1), then (4, 4), then (1, 4).
  go home: Go to (1, 1).
  bank {a} {b}: Put {a} {b} at (1, 1).
  tidy up the {a}: While there is {a} on the map, mine one and sell it.
  open a route: If there is a river and no bridge, build a bridge.
  trim your {a} to {b}: Sell {a} until you have at most {b}.
  travel light: |
    for item in [Wood, Iron, Gold]:
        while agent[item] > 5:
            sell(item)
  mark the corners with {a}: Put a {a} at (1, 1) and then a {a} at (5, 5).
  sample everything: Mine a wood, an iron and a gold.
  balance the books: If you have more than 8 gold, sell two. Otherwise mine two.
  hedge with {a}: Unless you have at least 6 {a}, mine three.
  do the rounds: Do a lap, then go home.
  thin out the {a}: Mine {a} while there are more than 2 on the map.
  sell the {a}: Sell all the {a} you have.
  mine the {a}: Mine all the {a}.
  if you have {a} {b}, sell one: If you have at least {a} {b}, sell one.
  mine a {a} and sell a {b} twice: Twice over, mine a {a} and sell a {b}.
  pay your dues: Sell one gold and one iron.
  fetch some supplies: Mine two wood and one iron.
  leave a tip in {a}: Put one {a} at (3, 3).

# Procedures for the programs below.
procedures: |
  def fill(item, n):
      while agent[item] < n: mine(item)
  def trim(item, n):
      while agent[item] > n: sell(item)
  def thin(item, n):
      while env[item] > n: mine(item)
  def flip(n, item):
      repeat(n):
          mine(item)
          sell(item)
  def lap():
      goto(1, 1)
      goto(4, 1)
      goto(4, 4)
      goto(1, 4)
  def bank(n, item):
      repeat(n): place(item, 1, 1)
  def tidy(item):
      while is_there[item]: flip(1, item)
  def route():
      if is_there[River] and not is_there[Bridge]: build_bridge()
  def light():
      for item in [Wood, Iron, Gold]: trim(item, 5)
  def corners(item):
      place(item, 1, 1)
      place(item, 5, 5)
  def sample():
      for item in [Wood, Iron, Gold]: mine(item)
  def dig(n, item):
      repeat(n): mine(item)
  def balance():
      if agent[Gold] > 8:
          repeat(2): sell(Gold)
      else: dig(2, Gold)
  def hedge(item):
      if agent[item] < 6: dig(3, item)
  def swap(got, sold):
      repeat(2):
          mine(got)
          sell(sold)

# In this order. A semicolon in a program is a line break.
learning:
  - [simple, Mine two gold., "dig(2, Gold)"]
  - [simple, Go home., "goto(1, 1)"]
  - [ambiguous, Stock up for winter., "fill(Wood, 10); goto(1, 1)"]
  - [ambiguous, Stock up on gold., "fill(Gold, 12)"]
  - [multi-stage, "Mine an iron, then cash out your iron.", "mine(Iron); trim(Iron, 0)"]
  - [simple, Flip 2 gold., "flip(2, Gold)"]
  - [constrained, "Sell an iron, but only if you have more than 3.", "if agent[Iron] > 3: sell(Iron)"]
  - [multi-stage, "Do a lap, then build a bridge.", "lap(); build_bridge()"]
  - [ambiguous, Sell the wood., "trim(Wood, 0)"]
  - [simple, Bank 2 iron., "bank(2, Iron)"]
  - [constrained, Trim your gold to 4., "trim(Gold, 4)"]
  - [multi-stage, "Open a route. Then mine a gold and go home.", "route(); mine(Gold); goto(1, 1)"]
  - [ambiguous, Tidy up the iron., "tidy(Iron)"]
  - [simple, "Put a log at (2, 3).", "place(Wood, 2, 3)"]
  - [ambiguous, Stock up on iron., "fill(Iron, 12)"]
  - [constrained, "If there is a merchant, travel light.", "if is_there[Merchant]: light()"]
  - [multi-stage, "Flip 3 wood, then go to (2, 2).", "flip(3, Wood); goto(2, 2)"]
  - [ambiguous, "If you have 5 gold, sell one.", "if agent[Gold] >= 5: sell(Gold)"]
  - [simple, Cash out your gold., "trim(Gold, 0)"]
  - [constrained, Keep mining wood until you have 7., "fill(Wood, 7)"]
  - [multi-stage, "Mine two iron. Mark the corners with iron.", "dig(2, Iron); corners(Iron)"]
  - [ambiguous, Sample everything., "sample()"]
  - [constrained, Make sure you have at least 9 gold., "achieve(agent[Gold] >= 9)"]
  - [multi-stage, Bank 3 gold and go home., "bank(3, Gold); goto(1, 1)"]
  - [ambiguous, Mine the gold., "thin(Gold, 0)"]
  - [simple, Build a bridge., "build_bridge()"]
  - [constrained, Hedge with wood., "hedge(Wood)"]
  - [multi-stage, "Stock up on wood, then open a route.", "fill(Wood, 12); route()"]
  - [ambiguous, Balance the books., "balance()"]
  - [simple, Do a lap twice., "repeat(2): lap()"]
  - [constrained, "Unless there is a river, tidy up the wood.", "if not is_there[River]: tidy(Wood)"]
  - [ambiguous, Mine a gold and sell a wood twice., "swap(Gold, Wood)"]
  - [multi-stage, Do the rounds., "lap(); goto(1, 1)"]
  - [simple, Sell three wood., "repeat(3): sell(Wood)"]
  - [constrained, Thin out the gold., "thin(Gold, 2)"]
  - [multi-stage, "Sample everything. Then travel light.", "sample(); light()"]
  - [ambiguous, Sell the iron., "trim(Iron, 0)"]
  - [constrained, Trim your wood to 6., "trim(Wood, 6)"]
  - [multi-stage, "Cash out your iron, then stock up for winter.", "trim(Iron, 0); fill(Wood, 10); goto(1, 1)"]
  - [simple, Flip 4 iron., "flip(4, Iron)"]

held out:
  - [simple, "Walk to (3, 4).", "goto(3, 4)"]
  - [simple, Bank 4 wood., "bank(4, Wood)"]
  - [simple, Flip 2 wood., "flip(2, Wood)"]
  - [simple, Cash out your iron., "trim(Iron, 0)"]
  - [simple, Pick up an iron bar., "mine(Iron)"]
  - [simple, Mark the corners with gold., "corners(Gold)"]
  - [simple, Leave a tip in gold., "place(Gold, 3, 3)"]
  - [simple, Please go home., "goto(1, 1)"]
  - [simple, Do the rounds twice., "lap(); goto(1, 1); lap(); goto(1, 1)"]
  - [simple, Sell two gold nuggets., "repeat(2): sell(Gold)"]
  - [multi-stage, "Stock up on iron, then bank 5 iron.", "fill(Iron, 12); bank(5, Iron)"]
  - [multi-stage, "Open a route, then tidy up the gold. Finally, go home.", "route(); tidy(Gold); goto(1, 1)"]
  - [multi-stage, "Before you do a lap, chop two logs.", "dig(2, Wood); lap()"]
  - [multi-stage, "Sample everything and then mark the corners with wood.", "sample(); corners(Wood)"]
  - [multi-stage, "Mine three gold, sell two of them, and put one at (4, 2).", "dig(3, Gold); sell(Gold); sell(Gold); place(Gold, 4, 2)"]
  - [multi-stage, "Fetch some supplies, then open a route.", "dig(2, Wood); mine(Iron); route()"]
  - [multi-stage, "Flip 3 gold. After that, balance the books.", "flip(3, Gold); balance()"]
  - [multi-stage, "Hedge with iron, then cash out your gold.", "hedge(Iron); trim(Gold, 0)"]
  - [multi-stage, "Go home after you thin out the wood.", "thin(Wood, 2); goto(1, 1)"]
  - [multi-stage, "Travel light, then do the rounds.", "light(); lap(); goto(1, 1)"]
  - [ambiguous, Stock up on logs., "fill(Wood, 12)"]
  - [ambiguous, Sell the gold., "trim(Gold, 0)"]
  - [ambiguous, Mine the iron., "thin(Iron, 0)"]
  - [ambiguous, "If you have 3 iron, sell one.", "if agent[Iron] >= 3: sell(Iron)"]
  - [ambiguous, Mine a wood and sell a gold twice., "swap(Wood, Gold)"]
  - [ambiguous, Pay your dues., "sell(Gold); sell(Iron)"]
  - [ambiguous, "Time to stock up for winter!", "fill(Wood, 10); goto(1, 1)"]
  - [ambiguous, Tidy up the timber., "tidy(Wood)"]
  - [ambiguous, "Could you balance the books?", "balance()"]
  - [ambiguous, "Mine the wood, then sell the wood.", "thin(Wood, 0); trim(Wood, 0)"]
  - [constrained, Trim your iron to 2., "trim(Iron, 2)"]
  - [constrained, "If you have fewer than 9 gold, stock up on gold.", "if agent[Gold] < 9: fill(Gold, 12)"]
  - [constrained, Hedge with gold., "hedge(Gold)"]
  - [constrained, "Thin out the iron, but only if there is a merchant.", "if is_there[Merchant]: thin(Iron, 2)"]
  - [constrained, Sell wood until you have no more than 3., "trim(Wood, 3)"]
  - [constrained, See to it that there is a bridge., "achieve(is_there[Bridge])"]
  - [constrained, "While you have more than 6 wood, bank 2 wood.", "while agent[Wood] > 6: bank(2, Wood)"]
  - [constrained, "Unless you have at least 5 iron, leave a tip in wood.", "if agent[Iron] < 5: place(Wood, 3, 3)"]
  - [constrained, "Flip 2 iron if there is a river. Otherwise do a lap.", "if is_there[River]: flip(2, Iron); else: lap()"]
  - [constrained, Don't build a bridge unless there is a river., "if is_there[River]: build_bridge()"]
