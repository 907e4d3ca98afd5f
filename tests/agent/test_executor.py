import gymnasium
import numpy as np
import pytest
from support import EXAMPLES

import pga
from pga.evaluation.suites import generate_episodes, load_split
from pga.worlds import load_environment


@pytest.mark.parametrize(("name", "env"), [("mining", "standard"), ("mining-general", "large")])
def test_the_executor_takes_the_actions_of_an_evaluation(name, env):
    """The env runs the program too, but the executor sees no goal of the env's."""
    agent, environment = pga.load_agent(name), load_environment(env)
    programs = load_split(environment, "valid")[:12]
    for episode in generate_episodes(environment, programs, worlds_each=1):
        expected = agent.run(episode.program, episode.world, seed=3)
        worlds, rows, steps, reward = environment.load([episode.world]), np.arange(1), [], 0
        executor = agent.start(episode.program, seed=3)
        while True:
            fields = worlds.spaces.split(worlds.observe(rows, None)[0])
            if (action := executor.act(fields, reward)) is None:
                break
            steps.append(executor.last_step)
            goal = executor._interpreter.machines.goal
            reward = float(worlds.step(rows, np.array([action]), goal, False)[0] == 1)
        assert [environment.vocabulary.actions[step.action] for step in steps] == expected.actions
        assert {step.goal for step in steps} <= set(expected.issued)


def test_a_loop_over_a_gymnasium_env_completes_the_program(bundled, tmp_path):
    source = "goto(2, 2)\ngoto(2, 2)\nif agent[Gold] > 5:\n    sell(Gold)\nmine(Wood)\n"
    (tmp_path / "program.pga").write_text(source)
    env = gymnasium.make("pga.gym:MiningProgram-v0", programs=tmp_path)
    for seed in range(5):
        (observation, info), reward, steps = env.reset(seed=seed), 0, []
        executor, held = bundled.start(source), observation["inventory"][2]
        while (action := executor.act(observation, reward)) is not None:
            steps.append(executor.last_step)
            observation, reward, _, _, info = env.step(action)
        assert info["outcome"] == "completed"
        assert [query for step in steps for query in step.queries] == [
            (3, "agent[Gold] > 5", held > 5)
        ]
        assert (steps[-1].goal, steps[-1].line) == ("mine(Wood)", 5)
        assert steps[-1].action_probabilities.sum() == pytest.approx(1)
        assert steps[-1].value == pytest.approx(1, abs=0.15)
        assert executor.act(observation, 1) is None


def test_bad_input_is_named(bundled):
    observation, _ = gymnasium.make("pga.gym:MiningProgram-v0", programs=EXAMPLES).reset(seed=0)
    with pytest.raises(pga.PgaError, match="lacks the field 'map'"):
        bundled.start("mine(Gold)").act({"position": [0, 0]})
    with pytest.raises(pga.PgaError, match=r"'map' has the shape \(9, 4, 8\)"):
        bundled.start("mine(Gold)").act(observation | {"map": observation["map"][:, :4]})
    centred = gymnasium.make("pga.gym:MiningProgram-v0", programs=EXAMPLES, centred=True)
    with pytest.raises(pga.PgaError, match="not centred"):
        pga.load_agent("mining-general").start("mine(Gold)").act(centred.reset(seed=0)[0])
    with pytest.raises(pga.PgaError, match="endless"):
        bundled.start("while env[Flat] > 0:\n    if env[Flat] == 0: mine(Gold)").act(observation)
    with pytest.raises(pga.PgaError, match="observation=pixels has no write_goals"):
        pga.load_agent("mining-pixels").start("mine(Gold)")
