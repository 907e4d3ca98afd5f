"""BabyAI: Minigrid has the last word, and the agent has only its view and its memory."""

import json
import shutil

import gymnasium
import minigrid  # noqa: F401
import numpy as np
import pytest
import torch
from minigrid.core.actions import Actions
from minigrid.utils.baby_ai_bot import BabyAIBot
from support import ROOT, Script, events, finish, lines_of, made_by, start, tiny_config

import pga
from pga.core.vector_env import StepBuffers
from pga.evaluation.levels import SPLITS, create_level_episodes
from pga.evaluation.scoring import run_suite
from pga.evaluation.suites import load_training_programs
from pga.execution.episodes import Episode
from pga.execution.references import Oracle, Random
from pga.execution.tasks import SubtaskTasks
from pga.lang.interpreter import BytecodeTable
from pga.nets.sketch import COLOURS, Sketch, encode_cells
from pga.training.trainer import Trainer
from pga.worlds import FIRST_TRAINING_SEED, load_environment
from pga.worlds.babyai.level import list_level_names

BABYAI = load_environment("babyai")
PROGRAMS = ROOT / "programs/babyai"
VALID = 10**12


@pytest.fixture(scope="module")
def agent():
    return pga.load_agent("babyai")


def plain(level, seed):
    env = gymnasium.make(level).unwrapped
    env.reset(seed=seed)
    return env


def verdict_of_plain_minigrid(level, seed, actions):
    env = plain(level, seed)
    for number, action in enumerate(actions, 1):
        _, reward, terminated, truncated, _ = env.step(Actions[action])
        if terminated or truncated:
            assert number == len(actions)
            return reward > 0
    return False


def play(source, world, actions):
    episode = Episode("episode", pga.parse(source, vocabulary=BABYAI.vocabulary), world)
    return run_suite(BABYAI, [episode], Script(actions), Oracle()).results[0]


def bots_actions(level, seed):
    env = plain(level, seed)
    bot, actions, over = BabyAIBot(env), [], False
    while not over:
        actions.append(Actions(bot.replan()))
        over = any(env.step(actions[-1])[2:4])
    return [action.name for action in actions]


@pytest.mark.filterwarnings("ignore:.*out of date")
def test_every_level_has_missions_that_parse_and_start():
    for level in list_level_names():
        worlds = create_level_episodes(BABYAI, level, range(2))
        assert [each.world["mission"] for each in worlds] == [
            plain(level, seed).mission for seed in range(2)
        ]
        goals = [BytecodeTable.of([each.program]).code for each in worlds]
        first = np.array([next(row for row in code if row[0] == 8)[2:9] for code in goals], int)
        assert (
            BABYAI.load([each.world for each in worlds]).distance(np.arange(2), first) == 1
        ).all()


@pytest.mark.parametrize("level", ["SynthSeq", "MiniBossLevel", "OpenDoorsOrderN4", "PickupDist"])
def test_the_program_of_a_mission_ends_when_minigrids_own_bot_has_done_it(level):
    level, words = f"BabyAI-{level}-v0", set()
    for seed in range(12):
        world, source = BABYAI.mission(level, seed)
        actions = bots_actions(level, seed)
        assert play(source, world, actions).completed
        words |= set(world["mission"].split())
        # The bot takes the parts of an "and" in their order, unless it passes one by chance.
        if "and" not in world["mission"].split():
            alone = play(source, {"level": level, "seed": seed}, actions)
            assert (alone.outcome, alone.actions) == ("completed", actions)
    assert level != "BabyAI-SynthSeq-v0" or {"and", "then", "after", "put"} <= words


@pytest.mark.parametrize("level", ["GoToLocal", "GoToSeqS5R2", "OpenDoorDebug", "PickupDistDebug"])
def test_outcomes_are_those_of_plain_minigrid(level):
    level = f"BabyAI-{level}-v0"
    results = run_suite(
        BABYAI, create_level_episodes(BABYAI, level, range(40)), Random(), Oracle()
    ).results
    for seed, result in enumerate(results):
        assert result.completed == verdict_of_plain_minigrid(level, seed, result.actions)
        assert result.completed or result.reason
    assert len({result.outcome for result in results}) > 1


def test_a_program_that_ends_before_its_mission_is_not_completed():
    level = "BabyAI-PickupLoc-v0"
    world, source = BABYAI.mission(level, 0)
    result = play(source.replace("pick_up", "go_to"), world, bots_actions(level, 0))
    assert result.outcome == "timeout"
    assert "the program ended before the mission was done" in result.reason
    assert play("if holds[Red, Key]: drop()", world, []).outcome == "timeout"


def test_sides_refer_to_the_first_pose(agent):
    source = "go_to(AnyColour, Door, Behind)\nopen(AnyColour, Door, Left)"
    program = pga.parse(source, vocabulary=BABYAI.vocabulary)
    episodes = create_level_episodes(
        BABYAI, "BabyAI-OpenDoor-v0", range(VALID, VALID + 40), [program]
    )
    for result in agent.evaluate(episodes).results:
        env = plain("BabyAI-OpenDoor-v0", result.episode.world["seed"])
        origin, right = env.agent_pos, env.right_vec
        for action in result.actions:
            env.step(Actions[action])
        assert result.completed
        assert (env.front_pos - origin) @ right < 0
        assert env.grid.get(*env.front_pos).is_open


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("drop()", "nothing is held"),
        ("pick_up(AnyColour, Door, Anywhere)", "no object"),
        ("open(AnyColour, Key, Anywhere)", "no object"),
        ("go_to(AnyColour, Ball, Anywhere)", "no object"),
        ("put_next(AnyColour, Key, Anywhere, AnyColour, Key, Anywhere)", "no object"),
    ],
)
def test_a_subtask_without_an_object_is_blocked(source, cause):
    result = play(source, {"level": "BabyAI-UnlockLocal-v0", "seed": 0}, [])
    assert result.outcome == "blocked"
    assert cause in result.reason


def test_queries_count_minigrids_view_and_perception_reads_them(agent):
    worlds, rows = BABYAI.worlds(40, "counting"), np.arange(40)
    worlds.generate(rows, (rows.astype(np.uint64) + 1) * np.uint64(2**40 + 1))
    for quantity, (source, colour, *named) in enumerate(BABYAI.vocabulary.quantities):
        for row in rows:
            env = worlds.levels[row].env
            seen = [
                each for each in env.gen_obs_grid()[0].grid if each and each is not env.carrying
            ]
            things = {
                "visible": [each for each in seen if each.type != "wall"],
                "carried": [env.carrying] if env.carrying else [],
                "shut": [each for each in seen if each.type == "door" and not each.is_open],
                "locked": [each for each in seen if each.type == "door" and each.is_locked],
            }[source]
            assert worlds.counts[row, quantity] == sum(
                colour in (each.color.title(), "AnyColour")
                and named in ([], [each.type.title()], ["Anything"])
                for each in things
            )
        perceived = agent.perceiver().count(worlds, rows, np.full(40, quantity))
        assert (perceived == worlds.counts[:, quantity]).all()


def test_the_sketch_agrees_with_the_true_map_across_subtasks():
    tasks = SubtaskTasks(BABYAI, load_training_programs(BABYAI, "train"), 16, "practice")
    tasks.reset(np.arange(16, dtype=np.uint64))
    sketch, memory = Sketch(7, 6), torch.zeros(16, Sketch.size)
    starts, random, subtasks = np.ones(16, bool), np.random.default_rng(0), 0
    for _ in range(150):
        seen = tasks.spaces.split(torch.from_numpy(tasks.observe()))
        windows, _, memory = sketch(
            seen["view"][:, None], seen["action"], memory, torch.from_numpy(starts)[:, None]
        )
        for row, window in enumerate(windows.view(16, 13, 13)):
            env = tasks.judge.worlds.levels[row].env
            assert window[6, 6] == encode_cells(seen["view"][row]).view(7, 7)[3, 6]
            for x, y in window.nonzero().tolist():
                at = env.agent_pos + (x - 6) * env.right_vec - (y - 6) * env.dir_vec
                if (x, y) != (6, 6) and 0 <= at[0] < env.width and 0 <= at[1] < env.height:
                    thing = env.grid.get(*at)
                    code = encode_cells(torch.tensor([[thing.encode()]])) if thing else COLOURS
                    assert window[x, y] == code
        actions = random.choice(6, 16, p=[0.15, 0.15, 0.4, 0.1, 0.1, 0.1])
        tasks.step(actions, step := StepBuffers.allocate(tasks))
        starts = step.memory_reset_mask
        subtasks += (step.terminated & ~starts).sum()
    assert subtasks > 0


def test_training_never_draws_a_seed_that_evaluation_takes():
    worlds, rows = BABYAI.worlds(3, "practice"), np.arange(3)
    worlds.generate(rows, np.array([0, 5_000, 2**64 - 1], np.uint64))
    assert all(FIRST_TRAINING_SEED <= each["seed"] < 2**53 for each in worlds.layouts(rows))


def test_the_bundled_agent_does_each_level_and_plain_minigrid_agrees(cli, tmp_path, agent):
    assert made_by(agent, "babyai")
    for level in BABYAI.levels:
        seeds = f"first_seed={VALID}", "count=60"
        code, output = cli("eval", "checkpoint=babyai", f"level={level}", *seeds, "out=out")
        assert code == 0, output
        lines = lines_of(tmp_path / "out/episodes.jsonl")
        assert [line["seed"] for line in lines] == list(range(VALID, VALID + 60))
        won = [verdict_of_plain_minigrid(level, line["seed"], line["actions"]) for line in lines]
        assert won == [line["outcome"] == "completed" for line in lines]
        assert sum(won) >= 59
    assert events(tmp_path / "out").Tags()["images"]
    assert cli("eval", "checkpoint=babyai", "episodes=out/episodes.jsonl", "out=again")[0] == 0
    assert lines_of(tmp_path / "again/episodes.jsonl") == lines
    assert "completed in" in cli("replay", "out", lines[0]["id"])[1]


def test_users_programs_branch_and_loop_on_what_is_perceived(cli, tmp_path):
    settings = f"program={PROGRAMS / 'tidy_up.pga'}", "level=BabyAI-GoToLocal-v0", "count=40"
    assert cli("eval", "checkpoint=babyai", *settings, f"first_seed={VALID}", "out=out")[0] == 0
    summary = json.loads((tmp_path / "out/summary.json").read_text())["tidy_up.pga"]
    assert summary["completion_rate"] > 0.9
    assert {tally["rate"] for tally in summary["queries"].values()} == {1}
    assert {"drop", "put_next"} <= summary["subtasks"].keys()
    assert cli("check", "--env", "babyai", PROGRAMS)[0] == 0


def test_a_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    small = {"env": "babyai", "programs": "train", "valid": str(PROGRAMS / "first_choice.pga")}
    small |= {"ppo.worlds": 16, "ppo.minibatch": 64, "total_steps": 512, "checkpoint_every": 256}
    small |= {"perception.steps": 0, "validations": 1}
    whole = pga.train(tiny_config(tmp_path / "whole", **small))

    def dies(self, update=Trainer.update):
        return 1 / 0 if self.agent.steps == 384 else update(self)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "update", dies)
        with pytest.raises(ZeroDivisionError):
            pga.train(tiny_config(tmp_path / "broken", **small))
    resumed = pga.train(tiny_config(tmp_path / "broken", **small))
    assert resumed.agent.fingerprint() == whole.agent.fingerprint()


def test_a_stored_checkpoint_resumes(tmp_path, monkeypatch):
    monkeypatch.setitem(SPLITS, "valid", range(VALID, VALID + 1))
    shutil.copy(ROOT / "tests/data/stored/babyai-checkpoint.pt", tmp_path / "checkpoint.pt")
    before = pga.load_agent(tmp_path)
    after = pga.train(pga.TrainConfig(**before.config | {"run_dir": tmp_path})).agent
    assert (before.steps, after.steps) == (64, 128)
    assert [point["steps"] for point in torch.load(tmp_path / "agent.pt")["history"]["curve"]] == [
        128
    ]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["level=GoToLocal"], "did you mean 'BabyAI-GoToLocal-v0'"),
        (["level=CartPole-v1"], "unknown level"),
        (["level=BabyAI-GoTo-v0", f"first_seed={2**52 - 5}"], "those of training"),
        (["level=BabyAI-GoTo-v0", "split=test"], "only one of"),
        (["count=5"], "needs a level="),
        (["split=train"], "choose from valid, test"),
        (["env=standard"], "another world"),
        (["checkpoint=mining", "level=BabyAI-GoTo-v0"], "has no levels"),
        ([f"program={ROOT / 'programs/examples/patrol.pga'}"], "unknown subtask"),
    ],
)
def test_bad_settings_are_refused(cli, settings, cause):
    code, output = cli("eval", "checkpoint=babyai", *settings)
    assert code == 1
    assert cause in output


def test_a_stored_mission_must_be_the_seeds_own(agent):
    world = {"level": "BabyAI-GoToLocal-v0", "seed": "0", "mission": "go to the moon"}
    with pytest.raises(pga.PgaError, match="gives the mission 'go to the green ball'"):
        agent.run("drop()", world)
    with pytest.raises(pga.PgaError, match="parsed for another world"):
        agent.run(pga.parse("mine(Gold)"), {"level": "BabyAI-GoToLocal-v0", "seed": 0})


def test_a_query_takes_all_of_its_arguments():
    with pytest.raises(pga.PgaError, match=r"sees\[...\] takes 2 arguments \(a colour, a type\)"):
        pga.parse("if sees[Red]: drop()", vocabulary=BABYAI.vocabulary)
    with pytest.raises(pga.PgaError, match="needs a type here, not the colour Red"):
        pga.parse("if sees[Red, red]: drop()", vocabulary=BABYAI.vocabulary)


def test_a_missing_extra_is_named(tmp_path):
    hidden = "import sys; sys.modules['minigrid'] = None; from pga.cli import main; "
    run = "sys.exit(main(['eval', 'env=babyai', 'policy=random']))"
    code, output = finish(start("-c", hidden + run, cwd=tmp_path))
    assert code == 1
    assert "program-guided-agent[babyai]" in output
    assert "Traceback" not in output
