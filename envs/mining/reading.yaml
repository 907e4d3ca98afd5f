# Model-written rules with which `pga translate` reads this world's vocabulary.

noun:
  - "{wood} <thing=Wood>|{iron} <thing=Iron>|{gold} <thing=Gold>"
  - "(merchant|trader|vendor|shopkeeper|shop|dealer) <thing=Merchant>"
  - "(bridge|crossing) <thing=Bridge>|wall [tile|cell] <thing=Wall>|flat (cell|tile|square) <thing=Flat>"
  - "(river|water|stream) [cell|tile|square] <thing=River>"
plural:
  - "{woods} <thing=Wood>|{irons} <thing=Iron>|{golds} <thing=Gold>"
  - "(merchants|traders|vendors|shopkeepers|shops|dealers) <thing=Merchant>"
  - "(bridges|crossings) <thing=Bridge>|(walls|wall {cells}) <thing=Wall>|flat {cells} <thing=Flat>"
  - "(river|water) {cells} <thing=River>"
wood: ["wood [piece|log|plank]|log|timber|lumber|plank|firewood|tree"]
woods: ["woods|wood (pieces|logs|planks)|logs|planks|trees"]
iron: ["iron [bar|ore|ingot|piece|nugget]"]
irons: ["irons|iron (bars|ores|ingots|pieces|nuggets)"]
gold: ["gold [nugget|bar|ore|ingot|piece|coin]"]
golds: ["golds|gold (nuggets|bars|ores|ingots|pieces|coins)"]
unit: ["bar|bars|nugget|nuggets|plank|planks|log|logs|ingot|ingots"]
cells: ["cells|tiles|squares"]
value:
  same: ["[{unit} of] (({wood}|{woods}) <it=Wood>|({iron}|{irons}) <it=Iron>|({gold}|{golds}) <it=Gold>)"]

cell:
  - "{marked_cell}"
  - "[{spot}] {x:number} , {y:number}"
marked_cell:
  - "[{spot}] (\\(|\\[) {x:number} , {y:number} (\\)|\\])"
  - "[{spot}] column {x:number} [,|and] row {y:number}"
  - "[{spot}] row {y:number} [,|and] column {x:number}"
  - "[{spot}] x [=] {x:number} [,|and] y [=] {y:number}"
spot: ["[the] (cell|square|tile|position|spot|location|point|coordinates|space) [at|in]"]
at: ["(at|on|onto|on to|in|into) {cell}"]
buyer: ["(a|the <definite=Merchant>|any|the nearest) (merchant|trader|vendor|shopkeeper|shop|dealer|market)"]
them: ["(him|her|them) <pronoun=Merchant>"]
on_map:
  - "[left|remaining|lying|available|present] [anywhere|somewhere|around] (on|in) [the|this] (map|ground|board|grid|field|world) [right|anywhere|somewhere]"
  - "[left] (lying (around|about)|around|anywhere [around]|available|about|out there|in sight|present|(nearby|there) <local=there>|here <local=here>|as well|to sell to|to be (had|found)|to (mine|collect|chop|pick up))"
on_you: ["[left] (in (total|all)|on you|with you|in hand|on hand|in stock|in (your|the) (inventory|bag|pack|backpack|pockets|pocket|hands))"]
you_have: ["[that] you (have [got]|are (carrying|holding)|hold|own|carry) [left|{on_you}]"]
river: ["[over|across|on] (the|that) (river|water|stream) <definite=River>"]
put: ["put|place|drop [off]|leave|set|lay|deposit|stack|pile|unload|dump|stash|plop|plonk|toss|store"]

action:
  mine(thing):
    - "(mine|collect|gather|get|grab|fetch|harvest|extract|dig|pick|scoop|chop|cut|obtain|acquire|farm|loot|fell|snag|round up|scavenge) [me|us|yourself] [up|out|down] {things} [up] [{source}]"
    - "<gap=yes> {named_things} [{source}]"
    - "(take|clear) {things} (from|off|off of) the (ground|map)"
    - "(get|(i|we) (need|want)) {named_things} (mine|chop|collect|gather|dig up)"
    - "(find|go to) {named_things} (and|,) (mine|collect|grab|chop|pick|dig) (it|them) [up]"
    - "help yourself to {things} [{source}]"
    - "(mine|collect|gather|chop|dig) <amount=vague>"
  sell(thing):
    - "(sell|trade|cash in|sell off|trade in|trade away) [(him|her) <pronoun=Merchant>] {things} [{you_have}|{on_you}] [off] [(to|at|with) ({buyer}|{them})]"
    - "(take|bring|carry) {things} [over] to {buyer} ((and|to) sell (it|them) [there]|to sell|for sale)"
    - "(go to|find|visit|head to) {buyer} and sell [him|her|them] {things} [{you_have}]"
    - "get rid of {things} by sell (it|them)"
    - "sell <amount=vague>"
    - "(hand|give) [over] {things} [over] to {buyer}"
    - "(hand|give|sell) {buyer} {things}"
    - "<gap=yes> {named_things} [{you_have}] [to ({buyer}|{them})]"
  place(thing, x, y):
    - "{put} [down] {things} [{you_have}] [down|off] ({at}|there <there=yes>)"
    - "(take|bring|carry) {things} [over] to {cell} and {put} (it|them) [down] [there]"
    - "deliver {things} to {cell}"
    - "{named_things} go {at}"
    - "{at} [,] {put} [down] {things} [down]"
    - "<gap=yes> {things} {at}"
  goto(x, y):
    - "(go|walk|move|head|travel|run|come|proceed|return|step|navigate|get [yourself]|make your way|hop|drive|report|scoot|hurry|wander|make your way back|relocate) [on] [over|back|straight|down|up] (to|onto|for) {cell}"
    - "(stand|wait [for me]|meet me|position yourself|stay|rest|stop|finish [up]|end [up]|park [yourself]) {at}"
    - "(visit|reach|goto|go|your (destination|next stop) is) {cell}"
    - "<gap=yes> [back] [to] {marked_cell}"
  build_bridge():
    - "<topic=Bridge> (build|construct|make|lay [down]|put (up|in)|throw [up]|erect|create|add) [me|us] ((a|another) [new] bridge|{count} [more] (bridge|bridges)|bridges <amount=vague>|the bridge) [{river}|(over|across) it <pronoun=River>] [(with|from|out of) (it|that) <uses=yes>]"
    - "(build|construct) (one|another|two <amount=2>) [more] [{river}]"
    - "bridge ({river}|it <about=River>)"
    - "put a bridge (over|across) (the|that) (river|water|stream) <definite=River>"
    - "span the (river|water|stream) with a bridge <definite=River>"
    - "(get|(i|we) (need|want)) (a bridge|{count} (bridge|bridges)) build"
    - "use ((it|that|one) <uses=yes>|(a|one [of your]) ({wood}|{woods})) (to (build|make)|for) a bridge [{river}]"
source: ["(from|off) the (ground|map)|{on_map}|[that] (there is|you [can] (find|see))|[that] is (left|{on_map})"]

query:
  agent(thing):
    - "you (have [got]|got|hold|own|are (carrying|holding)|(have only|only have) [got] <only=yes>) {of:amounts} [left|{on_you}]"
    - "you (do not (have|hold)|are not (carrying|holding)|have not got) <not=yes> {of:amounts} [left|yet|{on_you}]"
    - "your (inventory|bag|pack|backpack) (has|holds|contains) {of:amounts} [in it]"
    - "there (is|are) {of:amounts} {on_you}"
    - "you (are [all]|run|have run) out [of {nouns}] <sign=none>"
    - "you (have [got]|hold|are (carrying|holding)) one <sign=any> <elided=yes>"
    - "you (are up to|reach|get [up] to|(are|get) down to <down=yes>) {of:amounts}"
    - "{of:amounts} (is|are) {on_you}"
    - "your {noun} count is [not <not=yes>] ({bound}|{n:number} <sign=equal>)"
  env(thing):
    - "there (is|are) [not <not=yes>] {of:amounts} {on_map}"
    - "there (is|are) [not <not=yes>] {of:amounts} [yet] <vague=unplaced>"
    - "there (is|are) [not <not=yes>] {of:amounts} (left|remaining) <vague=left>"
    - "there is [not <not=yes>] one <sign=any> <elided=yes> ({on_map}|<vague=unplaced>)"
    - "the (map|world) (has [got]|contains|holds) {of:amounts} [left] [on it]"
    - "the (map|world) (does not (have|contain)) <not=yes> {of:amounts} [left] [on it]"
    - "{of:amounts} (is|are|remains|remain) {on_map}"
    - "{of:amounts} ((is|are) left|remains|remain) <vague=left>"
    - "{of:amounts} (exists|exist)"
    - "you [can] (see|find|spot) {of:amounts} [{on_map}]"
    - "the (map|world) (is|runs|has run) out [of {nouns}] <sign=none>"
    - "([all] the {nouns}|it|they) ((is|are) [all] (gone|used up)|(runs|run|has run) out) <sign=none> <vague=either>"
asked:
  agent(thing): ["(do you have|have you got|got|are you (carrying|holding)) {of:amounts} [left|{on_you}]",
                 "[are you] out of {nouns} <sign=none>"]
  env(thing): ["(is|are) there {of:amounts} [{on_map}]", "any {nouns} {on_map} <sign=any>"]
supposed:
  agent(thing): ["should you (have|hold) {of:amounts} [{on_you}]", "with {of:amounts} {on_you}"]
  env(thing): ["should there be {of:amounts} [{on_map}]", "should the map (have|contain) {of:amounts}",
               "with {of:amounts} (on|in) the map"]
state:
  agent(thing): ["(have|hold|end up with|be (carrying|holding)) {of:amounts} [{on_you}]"]
outcome:
  agent(thing): ["(end up|finish) (with|holding|carrying) {of:amounts} [{on_you}]"]
