# Every name that a BabyAI program can use. The last symbol of each kind leaves that kind open.
symbols:
  colour: [Red, Green, Blue, Purple, Yellow, Grey, AnyColour]
  type: [Door, Key, Ball, Box, Anything]
  side: [Left, Right, Front, Behind, Anywhere]  # of the agent, when the episode started

subtasks:
  go_to: [colour, type, side]
  pick_up: [colour, type, side]
  open: [colour, type, side]
  put_next: [colour, type, side, colour, type, side]  # the first beside the second
  drop: []

counts:
  visible: [colour, type]  # in the 7 x 7 view, apart from what is carried
  carried: [colour, type]
  shut: [colour]           # doors in view that are closed or locked
  locked: [colour]

predicates:
  sees: visible
  holds: carried

actions: [left, right, forward, pickup, drop, toggle, done]

blockers:
  - no object of that description can take part in it
  - nothing is held

# The rest is for the planner. A need on `each_colour` holds for every colour that `colour` allows.
wildcards: {colour: AnyColour, type: Anything, side: Anywhere}

needs:
  pick_up(colour, type, side): ["not holds[AnyColour, Anything]"]
  open(colour, type, side): ["holds[each_colour, Key] or locked[each_colour] == 0"]
  put_next(colour, type, side): ["not holds[AnyColour, Anything] or holds[colour, type]"]
  drop(): ["holds[AnyColour, Anything]"]

effects:
  go_to: [[visible, colour, type, 1]]
  pick_up: [[carried, colour, type, 1]]
  open: [[shut, colour, -1], [locked, colour, -1]]
  drop: [[carried, _, _, -1]]
