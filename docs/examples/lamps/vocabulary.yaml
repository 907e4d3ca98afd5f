symbols:
  room: [Hall, Kitchen, Study, Bedroom, Garage]
subtasks:
  switch_on: [room]
  switch_off: [room]
counts:
  lamps_on: [room]
predicates:
  is_lit: lamps_on
actions: [clockwise, anticlockwise, flip]
