"""The baselines that have no interpreter."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from support import EXAMPLES, WORLD, PretendDevice, same_weights, tiny_config, tiny_overrides

import pga
from pga.core.streams import derive_stream, draw_keys
from pga.core.vector_env import StepBuffers
from pga.evaluation.suites import generate_episodes, list_split_files, load_split
from pga.execution.instructed import InstructedTasks
from pga.execution.references import Oracle
from pga.execution.runner import Runner
from pga.lang.program import digest_programs
from pga.training.curriculum import Curriculum
from pga.training.trainer import create_trainer

AGENTS = ["lstm", "tree-rnn", "transformer", "lstm-english", "transformer-english"]


def untrained(name, **changes):
    config = tiny_config("unused", agent=name, precision="float32", **changes)
    return config, pga.Agent.untrained(config.model_dump())


def trainer_for(name, episodes, **changes):
    trainer = create_trainer(*untrained(name, **changes), [each.program for each in episodes[:40]])
    trainer.apply_schedule()
    return trainer


@pytest.mark.parametrize("name", AGENTS)
def test_an_update_sees_what_the_rollout_saw_and_reaches_every_weight(name, episodes):
    # One minibatch, as a weight on the memory has a gradient only where a subtask was just done.
    sizes = {"ppo.worlds": 256, "ppo.minibatch": 2048}
    trainer = trainer_for(name, episodes, **sizes, **{"instruction.curriculum": 0})
    for _ in range(3):  # so that memories and instructions come from earlier rollouts
        trainer.apply_schedule()
        rollout = trainer.algorithm.collector.collect()
    (minibatch,) = trainer.algorithm.iterate_minibatches(
        rollout, 1, starts=rollout.memory_reset_mask[:-1]
    )
    done = minibatch.observations["done"][:, 0]
    assert done[~minibatch.starts].any()
    assert minibatch.starts.any()
    values = minibatch.outputs["values"]
    torch.testing.assert_close(values, minibatch.old_values, atol=1e-5, rtol=1e-4)
    trainer.algorithm.update(rollout)
    assert all(weight.grad.any() for weight in trainer.policy.parameters())


@pytest.mark.parametrize("name", ["lstm", "tree-rnn", "transformer-english"])
def test_an_instruction_is_encoded_alike_alone_and_among_others(name, episodes):
    _, agent = untrained(name)
    instructions = [agent.instruction(each.program) for each in episodes[:40:2]]
    agent.policy.lexicon.learn(instructions)
    together, *alone = (
        agent.policy.encode(agent.policy.lexicon.texts(each)).values
        for each in (instructions, *zip(instructions))
    )
    torch.testing.assert_close(together, torch.cat(alone), atol=1e-4, rtol=1e-4)


def test_instructions_are_encoded_once_and_not_at_each_step(episodes):
    trainer, calls = trainer_for("lstm", episodes), []
    trainer.policy.encoder.register_forward_hook(lambda *_: calls.append(1))
    trainer.algorithm.collector.collect()
    assert not calls
    results = trainer.agent.evaluate(episodes[:100]).results
    assert max(len(result.actions) for result in results) > 10
    assert len(calls) == 1


def test_the_agent_is_never_shown_the_interpreters_goal(standard, episodes):
    class Misled:
        def start(self, *arguments):
            self.controller = agent.controller().start(*arguments)
            return self

        def act(self, worlds, rows, goals, noise):
            return self.controller.act(worlds, rows, np.roll(goals, 7, axis=0), noise)

    _, agent = untrained("lstm")
    torch.nn.init.normal_(agent.policy.body.head.weight)
    plain, misled = (
        [result.actions for result in Runner(standard, episodes[:50], each, Oracle()).run()]
        for each in (agent.controller(), Misled())
    )
    assert plain == misled
    seen = standard.spaces.split(tasks_for(standard, "goto(2, 2)\nmine(Gold)").observe())
    assert not seen["goal"].any()
    assert not seen["map"][:, -1].any()


def tasks_for(environment, source, sparse=False):
    tasks = InstructedTasks(environment, [pga.parse(source)], 16, "evaluation", sparse)
    tasks.reset(draw_keys(derive_stream("test"), tasks.rows))
    return tasks


@pytest.mark.parametrize(("sparse", "paid"), [(False, 3), (True, 1)], ids=["subtask", "sparse"])
def test_memory_lasts_for_a_program_which_pays_by_subtask_or_at_its_end(standard, sparse, paid):
    tasks = tasks_for(standard, "place(Gold, 1, 1)\nmine(Gold)\nplace(Gold, 1, 1)", sparse)
    earned, signals, programs = np.zeros(16), np.zeros(16), []
    for _ in range(100):
        signals += tasks.spaces.split(tasks.observe())["done"][:, 0]
        tasks.step(tasks.expert_actions(), step := StepBuffers.allocate(tasks))
        assert (step.terminated == step.rewards).all()
        earned += step.rewards
        programs += zip(
            earned[step.memory_reset_mask], signals[step.memory_reset_mask], strict=True
        )
        earned[step.memory_reset_mask] = signals[step.memory_reset_mask] = 0
    assert len(programs) > 100
    assert set(programs) == {(paid, 2)}


def test_the_curriculum_grows_to_the_training_programs_and_shuns_held_out_ones(standard):
    config, own = pga.TrainConfig(agent="lstm", total_steps=10**6), load_split(standard, "train")
    curriculum = Curriculum(standard, own, config)
    early, middle, late = (
        [curriculum.programs[each] for each in curriculum.offer(progress, 2000)]
        for progress in (0, 0.3, 1)
    )
    lengths = [np.mean([len(each.source) for each in stage]) for stage in (early, middle, late)]
    assert lengths[0] < lengths[1] < lengths[2] / 1.5
    assert not set(own) & set(early + middle)
    assert len(set(own) & set(late)) > 300
    held_out = {
        program.canonical
        for split in list_split_files(standard).keys() - {"train"}
        for program in load_split(standard, split)
    }
    assert len(held_out) == 3400
    assert not held_out & {program.canonical for program in curriculum.programs}


def test_the_curriculum_is_frozen(standard):
    """A checkpoint refers to its programs by number, so a change here needs a migration."""
    programs = Curriculum(
        standard, load_split(standard, "train"), tiny_config("unused", agent="lstm")
    ).programs
    assert digest_programs(programs)[:16] == "0bfc553fc6bd62c0"


def test_a_short_run_learns_to_read(tmp_path, standard):
    short = {"total_steps": 700_000, "penalty_delay": 200_000, "penalty_warmup": 100_000}
    quiet = {"run_dir": tmp_path, "validations": 1, "rollouts": 0, "threads": 1}
    config = pga.TrainConfig(agent="lstm", instruction={"curriculum": 1}, **short, **quiet)
    agent = pga.train(config).agent
    sources = [f"{verb}({item})" for verb in ("mine", "sell") for item in ("Wood", "Iron", "Gold")]
    episodes = generate_episodes(standard, [pga.parse(source) for source in sources])
    assert agent.evaluate(episodes).summary["completion_rate"] > 0.5  # 1 in 6 without reading


@pytest.mark.parametrize(
    "changes",
    [{"agent": "transformer-english"}, {"agent": "tree-rnn", "ppo.worlds": 2048, "threads": 2}],
    ids=["english", "two shards"],
)
def test_a_run_resumes_exactly(tmp_path, changes):
    batch = changes.get("ppo.worlds", 64) * 8
    changes |= {"total_steps": 5 * batch, "checkpoint_every": 3 * batch, "ppo.minibatch": batch}
    first, second = (pga.train(tiny_config(tmp_path / name, **changes)).run_dir for name in "ab")
    (second / "agent.pt").unlink()
    assert not pga.train(tiny_config(second, **changes)).skipped
    assert same_weights(first, second)


def test_it_is_trained_evaluated_replayed_and_built_on_like_any_agent(cli):
    assert cli("train", *tiny_overrides(run_dir="run", agent="lstm-english", rollouts=1))[0] == 0
    code, output = cli("eval", "checkpoint=run", f"program={EXAMPLES}", "out=results")
    assert (code, "perception: none" in output) == (0, True)
    assert cli("replay", "results")[0] == 0
    assert "has no perception" in cli("eval", "checkpoint=run", "perception_noise=0.1")[1]

    assert "add agent=lstm-english" in cli("train", "init_from=run")[1]
    more = {"agent": "lstm-english", "init_from": "run", "seed": 1}
    assert cli("train", *tiny_overrides(run_dir="more", **more))[0] == 0
    before, after = (pga.load_agent(name).policy.lexicon.words for name in ("run", "more"))
    assert after[: len(before)] == before


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["agent=lstm-english", "policy.encoder=tree"], "English has none"),
        (["agent=lstm", "policy.encoder=gru"], "encoder must be one of"),
        (["instruction.reward=sparse"], "need an end-to-end agent"),
        (["agent=lstm", "init_from=mining"], "is a pga.nets.ModulatedPolicy, not a"),
        (["agent=lstm", "ppo.compile=true"], "set ppo.compile=false"),
        (["agent=lstmm"], "lstm-english"),
    ],
)
def test_settings_that_do_not_go_together_are_refused(cli, tmp_path, overrides, message):
    code, output = cli("train", *overrides)
    assert code == 1
    assert message in output
    assert not list(tmp_path.iterdir())


def test_an_instruction_past_the_limit_is_refused_before_training_starts(cli, tmp_path):
    (tmp_path / "long.pga").write_text("goto(1, 1)\ngoto(2, 2)\n" * 500)
    output = cli("train", *tiny_overrides(run_dir="run", agent="lstm", valid="long.pga"))[1]
    assert "3,001 tokens, but an end-to-end agent reads at most 2,048" in output
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", ["tree-rnn", "transformer-english"])
def test_everything_runs_on_the_agents_device(name, episodes, monkeypatch):
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # `meta` has none
    config, agent = untrained(name)
    trainer = create_trainer(config, agent.to(torch.device("meta")), [episodes[0].program])
    with PretendDevice():
        trainer.apply_schedule()
        measures = trainer.algorithm.update(trainer.algorithm.collector.collect())
        assert agent.run("mine(Gold)", WORLD).outcome == "timeout"
    assert all(measure.is_meta for measure in measures.values())
