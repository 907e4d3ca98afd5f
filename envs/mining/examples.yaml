# Model-written instructions with their programs. A language model is shown the nearest of them.
Collect two pieces of iron.: |
  repeat(2):
      mine(Iron)
Put a log in column 2, row 5, and walk to the top left corner.: |
  place(Wood, 2, 5)
  goto(1, 1)
Mine all the gold on the map, then sell all that you hold.: |
  while is_there[Gold]:
      mine(Gold)
  while agent[Gold] > 0:
      sell(Gold)
If there is a river and no bridge, build one. Otherwise sell an iron.: |
  if is_there[River] and not is_there[Bridge]:
      build_bridge()
  else:
      sell(Iron)
Keep cutting wood until you have six or fewer than two are left on the map.: |
  while agent[Wood] < 6 and env[Wood] >= 2:
      mine(Wood)
Make sure that you hold at least three iron.: |
  achieve(agent[Iron] >= 3)
