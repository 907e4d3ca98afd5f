import runpy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as vector_wrappers
from support import EXAMPLES, ROOT

import pga

IDS = ["pga.gym:MiningSubtask-v0", "pga.gym:MiningProgram-v0"]
OPTIONS = {"programs": EXAMPLES}


@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize("name", IDS)
@pytest.mark.filterwarnings("error")
def test_check_env_passes(name, centred):
    check_env(gymnasium.make(name, centred=centred, **OPTIONS).unwrapped)


@pytest.mark.parametrize("name", IDS)
def test_single_and_vector_agree_step_for_step(name):
    seeds, chance = [3, 4, 5], np.random.default_rng(0)
    native = gymnasium.make_vec(name, 3, **OPTIONS)
    singles = gymnasium.make_vec(
        name, 3, "sync", {"autoreset_mode": native.metadata["autoreset_mode"]}, **OPTIONS
    )
    assert data_equivalence(native.reset(seed=seeds), singles.reset(seed=seeds))
    ends = np.zeros(2)
    for step in range(900):
        actions = [
            native.unwrapped.expert_actions(),
            chance.integers(14, size=3),
            np.zeros(3, int),
        ][step // 100 % 3]
        (seen, *signals, info), (other_seen, *other_signals, other_info) = (
            native.step(actions),
            singles.step(actions),
        )
        assert data_equivalence(seen, other_seen)
        assert native.observation_space.contains(seen)
        np.testing.assert_array_equal(signals, other_signals)
        for row in np.flatnonzero(signals[1] | signals[2]):
            assert data_equivalence(info["final_obs"][row], other_info["final_obs"][row])
            assert {key: value[row] for key, value in info["final_info"].items()} == {
                key: value[row] for key, value in other_info["final_info"].items()
            }
        ends += signals[1].sum(), signals[2].sum()
    assert ends.min() > 5


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize(
    ("name", "options"),
    [
        (IDS[0], OPTIONS | {"max_episode_steps": 6}),
        (IDS[1], OPTIONS),
        (IDS[1], OPTIONS | {"observation": "pixels", "max_episode_steps": 25}),
        (IDS[1], {"env": "babyai", "max_episode_steps": 9}),
    ],
)
def test_every_autoreset_mode_agrees_with_gymnasiums_own_vector_env(name, options, mode):
    native = gymnasium.make_vec(name, 3, autoreset_mode=mode, **options)
    reference = gymnasium.make_vec(name, 3, "sync", {"autoreset_mode": mode}, **options)
    generator, end_count = np.random.default_rng(0), 0
    assert native.metadata["autoreset_mode"] == mode

    def reset_both(mask, seeds):
        results = [
            env.reset(seed=seeds, options={"reset_mask": mask}) for env in (native, reference)
        ]
        assert data_equivalence(*results)

    reset_both(np.ones(3, bool), [3, 4, 5])
    for step in range(150):
        actions = generator.integers(native.single_action_space.n, size=3)
        if step % 10 and options.get("env") != "babyai":
            actions = native.expert_actions()
        (seen, *signals, info), (expected, *expected_signals, expected_info) = (
            env.step(actions) for env in (native, reference)
        )
        assert data_equivalence(seen, expected)
        np.testing.assert_array_equal(signals, expected_signals)
        assert info.keys() == expected_info.keys()
        end_count += (ended := signals[1] | signals[2]).sum()
        if mode == AutoresetMode.DISABLED and ended.any():
            reset_both(ended, None)
        if step % 40 == 7:
            reset_both(np.array([True, False, True]), [None, 1, step])
    assert end_count > 5


def test_gymnasiums_vector_observation_wrappers_fit():
    env = gymnasium.make_vec(IDS[0], 4, autoreset_mode="NextStep", **OPTIONS)
    env = vector_wrappers.FlattenObservation(env)
    env = vector_wrappers.NormalizeObservation(vector_wrappers.DtypeObservation(env, np.float32))
    env = vector_wrappers.RecordEpisodeStatistics(env)
    assert env.reset(seed=0)[0].shape == env.observation_space.shape
    infos = [env.step(env.unwrapped.expert_actions())[4] for _ in range(30)]
    returns = [value for info in infos if info for value in info["episode"]["r"][info["_episode"]]]
    assert set(returns) == {1}


def test_an_unknown_reset_option_is_refused():
    for env in (gymnasium.make(IDS[0], **OPTIONS), gymnasium.make_vec(IDS[0], 2, **OPTIONS)):
        with pytest.raises(pga.PgaError, match="no option 'world'"):
            env.reset(options={"world": {"map": ["A."]}})


def test_neighbouring_seeds_share_no_worlds():
    env = gymnasium.make_vec(IDS[0], 50, **OPTIONS)
    assert (
        len({bytes(world) for seed in range(4) for world in env.reset(seed=seed)[0]["map"]}) == 200
    )


def test_the_expert_completes_every_whole_program():
    env = gymnasium.make_vec(IDS[1], 64, programs="valid")
    env.reset(seed=0)
    infos = [env.step(env.unwrapped.expert_actions())[4].get("final_info") for _ in range(400)]
    outcomes = [outcome for info in infos if info for outcome in info["outcome"][info["_outcome"]]]
    assert len(outcomes) > 500
    assert set(outcomes) == {"completed"}


def test_a_wrong_craft_is_undone_and_costs_a_little_in_the_subtask_env(tmp_path):
    (tmp_path / "p.pga").write_text("if agent[Gold] > 0: goto(5, 5)")
    env = gymnasium.make(IDS[0], programs=tmp_path)
    before, _ = env.reset(seed=0)
    after, reward, terminated, *_ = env.step(9)  # place_gold
    assert data_equivalence(before, after)
    assert (reward, terminated) == (pytest.approx(-0.1), False)


def test_a_centred_map_has_the_agent_in_the_middle():
    plain, centred = (
        gymnasium.make(IDS[0], centred=flag, **OPTIONS).reset(seed=1)[0] for flag in (False, True)
    )
    x, y = plain["position"]
    np.testing.assert_array_equal(centred["map"][:, 7 - y : 15 - y, 7 - x : 15 - x], plain["map"])
    assert centred["map"].sum() == plain["map"].sum()


def test_rendering_shows_the_world():
    text, picture = (
        gymnasium.make(IDS[1], render_mode=mode, **OPTIONS) for mode in ("ansi", "rgb_array")
    )
    x, y = text.reset(seed=2)[0]["position"]
    assert text.render().splitlines()[y][x] == "A"
    picture.reset(seed=2)
    before = picture.render()
    picture.step(picture.unwrapped.expert_action())
    assert before.shape == picture.render().shape
    assert (before != picture.render()).any()


@pytest.mark.parametrize("actions", [[14, 0], [-1, 0], [0.5, 0], [0]])
def test_invalid_actions_are_refused(actions):
    env = gymnasium.make_vec(IDS[0], 2, **OPTIONS)
    env.reset(seed=0)
    with pytest.raises(pga.PgaError, match="from 0 to 13"):
        env.step(actions)


def test_the_stable_baselines3_example_trains():
    model = runpy.run_path(str(ROOT / "docs/examples/sb3_ppo.py"))["train"](steps=2048)
    assert model.num_timesteps == 2048
    assert len(model.ep_info_buffer) > 10
