"""What training adds to a level: errands after its mission, or clutter for perception to count."""

from random import Random

from minigrid.core.constants import COLOR_NAMES
from minigrid.core.world_object import Ball, Box, Door, Key, WorldObj
from minigrid.envs.babyai.core.verifier import LOC_NAMES, ObjDesc

from pga.worlds.babyai.clauses import call
from pga.worlds.babyai.level import ROLES, Level

MAX_ERRANDS = 4


def errands(level: Level) -> list[str]:
    """Subtasks on any of the level's objects. A mission alone would seldom start a subtask with
    full hands, beside an open door or far from the pose that its sides refer to."""
    random, start = Random(level.seed), level.start
    present = [each for each in start.grid.grid if each and each.type != "wall"]
    subtasks: list[str] = []
    for name in random.choices(list(ROLES), k=random.randint(0, MAX_ERRANDS)):
        pool, chosen = random.sample(present, len(present)), list[WorldObj]()
        for types in ROLES[name]:
            chosen += [each for each in pool if each.type in types and each not in chosen][:1]
        if name == "drop" and not "".join(subtasks[-1:]).startswith("pick_up"):
            continue
        if len(chosen) == len(ROLES[name]):
            subtasks.append(call(name, *(_described(each, level, random) for each in chosen)))
    return subtasks


def _described(thing: WorldObj, level: Level, random: Random) -> ObjDesc:
    type_ = thing.type if random.random() < 0.9 else None
    colour = thing.color if random.random() < 0.75 else None
    sided = ObjDesc(type_, colour, random.choice(LOC_NAMES))
    if random.random() < 0.5 and thing in sided.find_matching_objs(level.start)[0]:
        return sided
    return ObjDesc(type_, colour)


def clutter(level: Level) -> None:
    """Scatters objects and doors in every state around the agent, and mostly fills its hands."""
    random, env = Random(level.seed), level.env
    things = Key, Ball, Box
    x, y = env.agent_pos
    for _ in range(random.randint(0, 40)):
        colour, state = random.choice(COLOR_NAMES), random.randrange(3)
        door = Door(colour, is_open=state == 0, is_locked=state == 2)
        at = (x + random.randint(-4, 4)) % env.width, (y + random.randint(-4, 4)) % env.height
        env.grid.set(*at, random.choice([door, door, *(thing(colour) for thing in things)]))
    if random.random() < 0.8:
        env.carrying = random.choice(things)(random.choice(COLOR_NAMES))
    level.view = env.gen_obs()["image"]
