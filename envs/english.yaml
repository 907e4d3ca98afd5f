# Model-written phrases with which the describer words control flow, in any world.
# A sentence holds one statement or one run of subtasks, so a condition governs its whole sentence.

# {n} is a number. `not` turns a comparison into its opposite before it is worded.
amounts:
  "<": ["fewer than {n}", "less than {n}", "under {n}"]
  "<=": ["at most {n}", "no more than {n}", "{n} or fewer"]
  "==": ["exactly {n}", "precisely {n}"]
  "!=": ["anything but {n}", "other than {n}"]
  ">=": ["at least {n}", "no fewer than {n}", "{n} or more"]
  ">": ["more than {n}", "over {n}"]

control:
  # Between the subtasks of one sentence.
  and then: [" and ", " and then ", ", then "]
  # Two subtasks, told in the reverse of their order.
  reversed: ["before you {second}, {first}", "{second} after you {first}", "{second}, but first {first}"]
  # These may open a sentence, by its place in its block.
  first: ["first", "to begin,", "to start with,"]
  next: ["then", "next,", "after that,", "now"]
  last: ["finally,", "lastly,", "to finish,"]

  # {holds} is the condition and {fails} its opposite. The `after` forms take only short bodies.
  # No branch opens with "if not", which would mean the wrong one after "unless".
  if: ["if {holds}, {body}", "in case {holds}, {body}", "provided that {holds}, {body}",
       "check whether {holds}, and if so, {body}", "unless {fails}, {body}"]
  if after: ["{body} if {holds}", "{body}, but only if {holds}", "{body} unless {fails}"]
  elif: ["otherwise, if {holds}, {body}", "if skipped, but {holds}, {body}", "failing that, if {holds}, {body}"]
  elif after: ["otherwise {body} if {holds}"]
  else: ["otherwise {body}", "if skipped, {body}", "failing that, {body}"]
  else after: ["or else {body}"]
  while: ["while {holds}, {body}", "as long as {holds}, {body}", "until {fails}, {body}"]
  while after: ["{body} again and again while {holds}", "repeatedly {body} until {fails}",
                "continue to {body} for as long as {holds}"]
  achieve: ["make sure that {holds}", "see to it that {holds}"]
  repeat: ["{times} over, {body}", "{times} in a row, {body}"]
  repeat after: ["{body} {times}", "{body}, {times} in all"]

  # A body with control flow of its own is a passage, between an opening and a close.
  passage: ["do the following: {sentences} {close}", "do this: {sentences} {close}",
            "follow these steps: {sentences} {close}"]
  close: ["That ends this part", "This part is now over", "Those steps end here"]
