# Model-written rules with which `pga translate` reads English, in any world. A world's own
# reading.yaml adds `action`, `query`, `noun` and `value`. docs/english.md explains the notation.

ignored: [please, pls, plz, kindly, just, simply, quickly, already, still, currently, really,
          also, too, immediately, ok, okay, alright, robot, hey, hi, hello, thanks, thx, cheers, now,
          um, alrighty, lol, ty]
# Before a number, a noun or one of these determiners, such a word means "only" and is not ignored.
limiters: [just, simply]
determiners: [a, an, the, your, some, any, over, under, above, below, enough]
restrictive: [already]  # not ignored in a relative clause
additive: [also, too, well]  # straight after an "if", such a sentence may belong under it
irregular: {built: build, sold: sell, dug: dig, went: go, made: make, took: take, taken: take, laid: lay,
            gotten: get, brought: bring, found: find, till: until, til: until, whilst: while,
            u: you, ur: your, "@": at, goes: go, doing: do, going: go, cleared: clear}
# An unknown phrase that starts with one of these may be a condition, so it is not taken for an action.
openers: [if, unless, while, until, when, whenever, once, as, in, "on", at, with, without, for, after, before,
          only, should, provided, assuming, given, because, since, except, every, each, where, during, but, or]

rules:
  sentence:
    steps: ["[{lead}] {body:top} [{tail}]"]
    else: ["{otherwise} [,] [then] {body:top} [instead]"]
    "no": ["[and|but] if (not|no) [,] [then] {body:top} [instead]",
           "[and|but] if <echo=yes> (there (is|are) not|you (do|have|are) not) [,] [then] {body:top} [instead]"]
    "yes": ["[and] if (so|yes) [,] [then] {body:top}",
            "[and|but] if <echo=yes> (there (is|are)|you (do|have|are)) , [then] {body:top}"]
    question: ["[{lead}] {check} {condition:condition}", "{condition:asked}"]
    close: ["that ends this part", "this part is over", "those steps end here"]
    chatter: ["[{lead}]", "[good] (morning|afternoon|evening)", "(hey|right|so) [there]",
              "(look at|count|check|see) (your|the|how (much|many)) {nouns} [you have|there (is|are)|{on_map}]",
              "(have a look|look) (for|around for) [a|any] {nouns}", "(one|two|three) (thing|things) [to do]", "thank you [very much]", "there",
              "[{lead}] here is (the|my|your|a) (plan|job|task|list|deal|routine)", "here is what (to do|i want|i need)", "that is (all|it)", "good luck",
              "step {step:number}", "[your] (task|job|instructions|plan)", "your (task|job) is this"]
  tail: ["[,] (would you|will you|thank you|for me|for us|if you would|real quick|in that order|in order|(no matter what|either way|regardless) <regardless=yes>|whichever (comes|happens) first|[and] (that is (all|it)|[then] stop [there]) <stop=yes>)"]
  lead:
    - "{opening} [,] [{opening} [,]]"
  opening:
    - "<start=yes> (first [of all|off]|to (begin|start) [with]|(begin|start) [off] (by|with)|first thing|before [you] (do anything [else]|anything else))"
    - "<later=yes> (second|secondly|third|then|next|and|and then|so|today|right|next up)"
    - "<later=yes> <arrived=yes> (from there|once there|when you (get there|arrive))"
    - "<later=yes> <outside=yes> {afterwards}"
  afterwards:
    - "[and] (after (that|this)|afterwards|afterward|finally|lastly|last [of all|thing|step]|at last|at the end|in the end|to finish [up|off]|(finish|end) [up|off] by)"
    - "(once|when|after) (that|this|it|all that) is [all] (done|finished|over|complete|sorted|settled)"
    - "(once|when|after) [you (are|have)] (done|finished) [that|with that]"
    - "(after|when|once) (both|all [{step:number}]|the (last|second|third|fourth|fifth)) (time|times|round|rounds|trip|trips) [(is|are) (done|finished|over)]"
    - "(once|when) you have (got|done) (it|them|that)|with that done|that done"
    - "<any_case=yes> (either way|whichever (it (was|is)|way)|in (any|either|every) case|in (all|both) cases|whether you did or not|regardless|no matter what|whatever happens)"
  otherwise:
    - "[and|but|or] (otherwise|else)"
    - "if skipped|failing (that|both)|in (any|every) other case|in all other cases|if there is neither|if (that|this) is not (the case|so|true)|if neither"
  check: ["(check|see|look to see|find out) (whether|if)"]

  # A condition that opens the sentence governs all of it. Anywhere else its reach is open.
  top:
    same: ["{it:steps}", "{it:governed}"]
    if: ["but {condition:condition} , {body:top}"]
  governed:
    if: ["{if} {condition:condition} [,] [then] {body:within}", "{condition:supposed} , {body:within}",
         "{check} {condition:condition} [,] and [,] if (so|yes) [,] {body:within}"]
    while: ["{while} {condition:condition} [,] {body:within}"]
    until: ["until {condition:condition} [,] {body:within}"]
    repeat: ["{times} [over|in a row] , {body:within}", "{times} (over|in a row) {body:within}"]
    then: ["{first:brief} {afterwards_joint} {rest:top}", "{first:brief_if} [,] (and|but|,) {rest:brief_if}"]
  within:
    same: ["{it:steps}", "{it:governed}"]
    instead: ["{body:steps} instead"]
  brief:
    same: ["{it:brief_if}"]
    while: ["{while} {condition:condition} [,] {body:group}"]
    until: ["until {condition:condition} [,] {body:group}"]
    repeat: ["{times} [over|in a row] , {body:group}"]
  brief_if:
    if: ["{if} {condition:condition} [,] [then] {body:group}"]
  if:
    - "[only] if [it turns out [that]]|in case <in_case=yes>|(provided|providing|assuming) [that]|in the (event|case) that|on condition that|supposing [that]"
    - "unless <not=yes>"
  while: ["while|for as long as|(as|so) long as <maybe_if=yes>"]
  times:
    - "[only] ({n:number} (times|time)|once <n=1>|twice <n=2>|thrice <n=3>|a couple [of] times <n=2>)"

  steps:
    same: ["{it:group}"]
    then: ["{first:group} {then} {rest:later}", "{first:group} [,] (and|,) {rest:inner}"]
    repeat: ["{body:sequence} [,] {times} [in all|in a row|over|in total]"]
    reversed: ["{first:sequence} [,] but (first|before that) [,] {rest:list}", "{first:sequence} [,] but {rest:list} first"]
  sequence:
    then: ["{first:list} {then} {rest:list}", "{first:list} {then} {rest:sequence}"]
  later:
    same: ["{it:steps}", "{it:inner}"]
  inner:
    same: ["{it:governed}"]
    then: ["{first:brief} {then} {rest:later}"]
  then:
    - "<later=yes> [, <pause=yes>] [and] (then|next) [,] [{afterwards} [,]]"
    - "<later=yes> [,] (follow by|and (when you (get there|arrive)|from there) [,])"
    - "{afterwards_joint}"
  afterwards_joint: ["<later=yes> [,] [and] [then] {afterwards} [,]"]

  # A condition after several clauses may govern the last of them or all: both readings are here.
  group:
    same: ["{it:clause}", "{it:trailed}"]
    then: ["{first:clause} {and} {rest:group}", "{first:trailed} , and {rest:group}"]
    reversed: ["{first:list} [,] after [you [have]] {rest:list}", "{first:list} [,] once you have {rest:list}",
               "{first:list} [,] but (first|before that) [,] {rest:list}", "{first:list} [,] but {rest:list} (first|beforehand)",
               "(before [you]|prior to) {first:list} , [first] {rest:list}"]
  list:
    same: ["{it:clause}"]
    then: ["{first:clause} {and} {rest:list}"]
  and: ["and|, [and]"]
  trailed:
    if: ["<after=yes> {body:list} [,] [but] {if} {condition:condition}",
         "<after=yes> {body:clause} \\( {if} {condition:condition} \\)",
         "<after=yes> (only {body:list} [,] if|do not {body:list} [,] unless) {condition:condition}"]
    while: ["<after=yes> {body:looped} [,] {while} {condition:condition}"]
    until: ["{body:looped} [,] until {condition:condition}"]
    repeat: ["{body:list} [,] {times} [in all|in a row|over|in total]", "{body:list} [,] [for] a total of {times}"]
    ordered: ["{first:list} [first] [,] before [you] {rest:list}",
              "(after [you [have]]|(once|when) you have|having) {first:list} , {rest:group}"]
  looped:
    same: ["{it:list} [[,] (again and again|over and over [again]|repeatedly|one [piece] at a time|one by one)]",
           "repeatedly {it:list}"]

  clause:
    same: ["[{polite}] [go [ahead|out|off] [and]] {it:action} [for me|for us|real quick|right|right away|straight away|as well|afterwards|next]"]
    each_time: ["[{polite}] {body:action} each time", "each time [,] {body:action}"]
    again: ["[{polite}] [go [ahead|out|off] [and]] {body:action} again"]
    keep: ["[{polite}] (keep [on]|continue [to]|carry on|do not stop) {body:list}"]
    achieve: ["[{polite}] (make sure|make certain|be sure|ensure|see to it) [that] {condition:condition}",
              "[{polite}] (make sure|ensure) [that] you {condition:outcome}",
              "[{polite}] (make sure|be sure|your (goal|job|task) is|try|aim) to {condition:state}",
              "[{polite}] {condition:outcome}"]
    passage: ["(do|repeat|perform|carry out) (this [sequence|routine|procedure|loop]|that|the following [steps|sequence]|these steps|these things|(two|three) things)", "follow these steps", "repeat"]
    unknown: ["[{polite}] {words:unknown}"]
  polite:
    - "(could|can|would|will) you [mind]|off you|how about|try to|we (should|need to)|(i|we) (need|want|would like) you to|let us|[it is] time to"
    - "you (should|must|need to|have to)|your (job|task) is to|remember to|do not forget to|be sure to|you are to"
    - "(i|we) would like that you|(i|we) need to|[i] would love it if you could|feel free to|(make sure|be sure) (to|you)"

  # "and" and "or" mix only with brackets.
  condition:
    same: ["{it:atom}", "[both] {it:conjunction}", "[either] {it:disjunction}"]
  conjunction:
    and: ["{first:atom} [,] (and|but) [if] {rest:atom}", "{first:atom} [,] (and|but|,) {rest:conjunction}"]
  disjunction:
    or: ["{first:atom} [,] or [if] {rest:atom}", "{first:atom} [,] or {rest:disjunction}"]
  atom:
    same: ["{it:query}", "\\( {it:condition} \\)"]

  # How many of what a query asks about.
  amounts:
    same: ["{it:amount}"]
    and: ["[both] {first:amount} [,] (and|but) {rest:amount}"]
    or: ["[either] {first:amount} or {rest:amount}"]
    nor: ["(neither|no) {first:amount} (nor|or) {rest:amount}"]
  amount:
    some:
      - "{bound} [{unit} of] {nouns}"
      - "{n:number} [{unit} of] {nouns} [left] {or_beyond}"
      - "{bound} [{portion}] [of (it|them|those)] <elided=yes>"
      - "{n:number} left {or_beyond} <elided=yes>"
      - "(a|an|any|some) [{unit} of] {nouns} [at all] <sign=any>"
      - "{nouns} <sign=any> <bare=yes>"
      - "(no|zero) [more] [{unit} of] {nouns} [at all|whatsoever] <sign=none>"
      - "(any|some) [of (it|them)] <sign=any> <elided=yes>"
      - "(none|no more) <sign=none> <elided=yes>"
  bound:
    - "(fewer than|less than|under|below) {n:number} <sign=less>"
    - "(at most|no more than|not more than) {n:number} <sign=most>"
    - "(exactly|precisely) {n:number} <sign=equal>"
    - "(anything but|[anything] other than) {n:number} <sign=other>"
    - "(at least|no (fewer|less) than|a minimum of) {n:number} <sign=least>"
    - "(more than|over|above|greater than) {n:number} <sign=more>"
    - "{n:number} {or_beyond}"
    - "[only <only=yes>|a total of] {n:number} <sign=plain>"
  or_beyond: ["or (fewer|less) <sign=most>|(or more|+) <sign=least>"]
  nouns: ["{noun}", "{plural}"]

  # How many of what an action is on. "vague" is one in each pass of a loop, and unclear elsewhere.
  things:
    - "{named_things}"
    - "{count} [more] [{portion}] [of (it|them|those|these|that)]"
    - "(another [one|{portion}]|a {portion} [of it]|a (second|third|fourth) [one]|a new one) <amount=1>"
    - "(it|that) <amount=it>|(them|those) <amount=them>|(them both|both [of them]) <amount=both>"
    - "(it all|all of it|the [whole] lot|all there is|(every [last]|each) {portion} [of it]) <amount=it all>|(them all|all of them) <amount=them all>"
    - "(more|some more) <amount=vague>"
  named_things:
    - "{count} [more] [{unit} of] {nouns} <counted=yes>"
    - "{count} [{unit}] of (your|the) {nouns}"
    - "([only] (a|an)|another|some) [{unit} of] {noun} <amount=1>"
    - "a {unit} of (your|the) {noun} <amount=1>"
    - "{noun} <amount=bare>"
    - "({plural}|(your|more) {nouns}) <amount=vague>|the {nouns} <amount=the>"
    - "all [of] [the|your] [remaining|available] [{unit} of] {nouns} <amount=all>"
    - "(whatever|the rest of (the|your)) {nouns} <amount=all>|(the|your) {nouns} , all of (it|them) <amount=all>"
    - "[some|a bit of] {noun} , [only] {count} [{portion}] [is enough|will do]"
    - "(every|each) [last|single] [{unit} of [the|your]] {noun} <amount=all>"
  count:
    - "[exactly|another|only] {amount:number}|[only] a single <amount=1>|a (couple [of]|pair of) <amount=2>|a dozen <amount=12>|half a dozen <amount=6>"
  unit: ["{portion}"]
  portion: ["piece|pieces|unit|units|bit|bits|chunk|chunks|lump|lumps|block|blocks"]
  value:
    same: ["{it:number}"]
