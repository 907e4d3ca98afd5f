# Model-written rules with which `pga translate` reads this world's vocabulary.

colour:
  - "red <colour=Red>|green <colour=Green>|blue <colour=Blue>|purple <colour=Purple>|yellow <colour=Yellow>|(grey|gray) <colour=Grey>"
noun:
  - "[{colour}] (door <type=Door>|key <type=Key>|ball <type=Ball>|box <type=Box>|object|thing)"
plural:
  - "[{colour}] (doors <type=Door>|keys <type=Key>|balls <type=Ball>|boxes <type=Box>|objects|things)"
side:
  - "(on|to) (your|the) (left <side=Left>|right <side=Right>)|in front of you <side=Front>|behind you <side=Behind>"
object: ["(a|an|the|any) {noun} [{side}]"]
value:
  same:
    - "red <it=Red>|green <it=Green>|blue <it=Blue>|purple <it=Purple>|yellow <it=Yellow>|(grey|gray) <it=Grey>"
    - "door <it=Door>|key <it=Key>|ball <it=Ball>|box <it=Box>"

action:
  go_to(colour, type, side): ["(go|walk|move|head) [over] to {object}"]
  pick_up(colour, type, side): ["(pick up|grab|take|fetch|get) {object}"]
  open(colour, type, side): ["(open|unlock) {object}"]
  put_next(colour, type, side, colour2, type2, side2): ["(put|place|move) {object} (next to|beside) {2:object}"]
  drop(): ["drop (it|what you are (carrying|holding))", "put it down"]

query:
  visible(colour, type): ["you ([can] see|(can|do) not see <not=yes>) {of:amounts}"]
  carried(colour, type):
    - "you (have|hold|are (carrying|holding)) {of:amounts}"
    - "you (do not (have|hold)|are not (carrying|holding)) <not=yes> {of:amounts}"
    - "you are [not <not=yes>] (carrying|holding) (something|anything) <sign=any>"
    - "your hands are (empty <sign=none>|full <sign=any>)"
